import json
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from skycmd._spaces import Actions, Fields


def talk(body, *requests):
    script = f"import gymnasium, skycmd\n{body}"
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    done = subprocess.run([sys.executable, "-c", script], input=lines, capture_output=True, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines() if line]


def test_an_episode_is_the_environments_own():
    steps = [{"op": "step", "answers": {"action": "1"}}] * 8
    hello, first, label, *later = talk(
        "skycmd.serve(gymnasium.make('CartPole-v1'), lambda obs: print('hm') or obs[2] > 0)",
        {"op": "reset", "seed": 0},
        {"op": "oracle"},
        *steps,
    )
    env = gymnasium.make("CartPole-v1")
    observation, _ = env.reset(seed=0)
    assert (hello["name"], hello["max_steps"]) == ("CartPole-v1", 500)
    assert list(hello["questions"]["action"]["criteria"]) == ["0", "1"]
    assert first["state"] == {f"obs_{index}": float(value) for index, value in enumerate(observation)}
    assert label["answers"] == {"action": str(int(observation[2] > 0))}
    for reply in later:
        observation, reward, fell, _, _ = env.step(1)
        assert (list(reply["state"].values()), reply["reward"]) == (observation.tolist(), reward)
        assert reply.get("outcome") == ("failure" if fell else None)
    assert fell


def test_nested_observations_become_fields_and_a_value_that_is_not_finite_a_gap():
    space = spaces.Dict(
        {"arm": spaces.Box(-1, 1, (1, 2)), "rest": spaces.Tuple([spaces.Discrete(3), spaces.Discrete(99)])}
    )
    state = Fields(space, None).state({"arm": np.array([[0.5, np.inf]]), "rest": (2, np.int64(70))})
    assert state == {"arm_0": 0.5, "arm_1": None, "rest_0": 2, "rest_1": "s70"}


def test_actions_keep_their_start_and_their_parts():
    shifted = Actions(spaces.Discrete(3, start=-1), None)
    choice = shifted.choices["action"]
    assert [choice.label(answer) for answer in (-1, np.int64(1), np.array([0]), [0, 1, 0])] == [
        "-1",
        "1",
        "0",
        [0, 1, 0],
    ]
    assert shifted.action({"action": "-1"}) == -1
    several = Actions(spaces.MultiDiscrete([2, 3]), [["off", "on"], ["left", "ahead", "right"]])
    answers = {name: choice.label(answer) for name, choice, answer in several.parts(np.array([1, 2]))}
    assert answers == {"action_0": "on", "action_1": "right"}
    assert several.action(answers).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Fields(spaces.Box(0, 1, (3,)), ["a", "b"]), "3 different names"),
        (lambda: Fields(spaces.Box(0, 1, (2,)), ["a", "a"]), "2 different names"),
        (lambda: Fields(spaces.Box(0, 255, (84, 84)), None), "in place of pixels"),
        (lambda: Actions(spaces.Box(-1, 1), None), "discrete actions"),
        (lambda: Actions(spaces.Discrete(2), None).choices["action"].key(0.5), "from 0 to 1"),
        (lambda: Actions(spaces.Discrete(2), None).choices["action"].label(None), "None is no action"),
    ],
)
def test_a_mistake_says_what_to_give(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
