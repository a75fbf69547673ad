import json
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from skycmd._actions import Actions
from skycmd._fields import Fields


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


ONE, TWO = spaces.Box(-9, 9, (1,)), spaces.Box(-9, 9, (2,))
TANK = spaces.Dict({"target": ONE, "level": ONE}), {"target": [1], "level": [2]}
MAZE = spaces.Dict({"pos": TWO, "pos_goal": TWO, "fuel": ONE}), {"pos": [1, 2], "pos_goal": [3, 4], "fuel": [5]}
TANKS = spaces.Dict({"upper": TANK[0], "lower": TANK[0]}), {"upper": TANK[1], "lower": {"target": [3], "level": [4]}}
MIXED = spaces.Tuple([TWO, spaces.Dict({"tank": TANK[0]})]), ([3, 4], {"tank": TANK[1]})
ORDERED = spaces.Dict([("target", ONE), ("level", ONE)]), TANK[1]


@pytest.mark.parametrize(
    ("world", "names", "in_order_of_value"),
    [
        (TANK, ["target", "level"], "target level"),
        (TANK, ["Level", "Target"], "Target Level"),
        (TANK, ["target_0", "level_0"], "target_0 level_0"),
        (TANK, ["goal", "level"], "goal level"),
        (TANK, {"target": "wanted", "level": ["now"]}, "wanted now"),
        (TANK, {"target": "wanted"}, "wanted level_0"),
        (MAZE, ["posGoalX", "posGoalY", "pos_x", "pos_y", "fuel"], "pos_x pos_y posGoalX posGoalY fuel"),
        (MAZE, {"pos": ["x", "y"], "pos_goal": "aim"}, "x y aim_0 aim_1 fuel_0"),
        (TANKS, ["upper_target", "upper_level", "lower_target", "lower_level"], None),
        (TANKS, {"upper": {"target": "a", "level": "b"}, "lower": ["target", "level"]}, "a b target level"),
        (MIXED, ["x", "y", "target", "level"], "target level x y"),
        (MIXED, [["x", "y"], {"tank": {"level": "now"}}], "obs_1_tank_target_0 now x y"),
        (ORDERED, ["wanted", "now"], None),
        (ORDERED, ["level", "target"], "target level"),
    ],
)
def test_names_bind_by_key(world, names, in_order_of_value):
    expected = in_order_of_value.split() if in_order_of_value else names
    assert Fields(world[0], names).state(world[1]) == {name: 1 + index for index, name in enumerate(expected)}


THREE, PAIR = spaces.Discrete(3), spaces.Discrete(2)
PARTS, KEYS = spaces.MultiDiscrete([2, 3]), spaces.MultiBinary(3)


@pytest.mark.parametrize(
    ("space", "given", "expected"),
    [
        (THREE, [False, True, True], ["12"]),
        (THREE, np.array([True, False, True]), ["02"]),
        (THREE, [0, 0, 1], ["2"]),
        (THREE, np.ones(3), ["012"]),
        (THREE, (action > 0 for action in range(3)), ["12"]),
        (THREE, [0, 1], ["01"]),
        (THREE, {2}, ["2"]),
        (THREE, ["1"], ["1"]),
        (PAIR, [False, True], ["1"]),
        (PAIR, np.int8([1, 0]), ["0"]),
        (PAIR, np.flatnonzero([1, 1]), ["01"]),
        (PAIR, range(2), ["01"]),
        (spaces.Discrete(2, start=1), [0, 1], ["2"]),
        (spaces.Discrete(3, start=-1), [0, 1], ["01"]),
        (PARTS, [[1], [0, 2]], ["1", "02"]),
        (PARTS, (np.int8([0, 1]), np.int8([1, 0, 1])), ["1", "02"]),
        (PARTS, [0, 1, 1, 0, 1], ["1", "02"]),
        (spaces.MultiDiscrete([[2], [2]]), ((np.int8([0, 1]),), (np.int8([1, 1]),)), ["1", "01"]),
        (KEYS, [[0], [1], [0, 1]], ["0", "1", "01"]),
        (KEYS, np.int8([0, 1, 2]), ["0", "1", "01"]),
        (KEYS, [True, False, False, True, True, True], ["0", "1", "01"]),
    ],
)
def test_legal_gives_actions_or_a_mask(space, given, expected):
    assert ["".join(keys) for keys in Actions(space, None).legal(given, is_mask=False).values()] == expected


def test_taxi_is_held_to_its_own_mask_unless_legal_is_given():
    taxi = next(name for name in gymnasium.registry if name.startswith("Taxi"))
    env = gymnasium.make(taxi)
    masks = [env.reset(seed=3)[1]["action_mask"], env.step(1)[4]["action_mask"]]
    own = [[str(action) for action in np.flatnonzero(mask)] for mask in masks]
    requests = {"op": "reset", "seed": 3}, {"op": "step", "answers": {"action": "1"}}, {"op": "oracle"}
    serve = f"skycmd.serve(gymnasium.make('{taxi}'), lambda obs, info: info['action_mask'].argmax(), legal=%s)"
    for legal, expected in ("None", own), ("lambda _, info: info['action_mask']", own), ("lambda _: [5]", [["5"]] * 2):
        hello, *views, label = talk(serve % legal, *requests)
        assert hello["legal"]
        assert [view["legal"]["action"] for view in views] == expected
        assert label["answers"]["action"] == own[1][0]


@pytest.mark.parametrize(
    "wrap",
    [
        "env.unwrapped.action_masks = lambda: [0, 1]",
        "env = gymnasium.wrappers.TransformObservation(env, lambda _: {'action_mask': [0, 1]}, "
        "gymnasium.spaces.Dict(action_mask=gymnasium.spaces.MultiBinary(2)))",
    ],
)
def test_a_mask_may_be_a_method_or_part_of_the_observation(wrap):
    body = f"env = gymnasium.make('CartPole-v1')\n{wrap}\nskycmd.serve(env, lambda _: 1)"
    assert talk(body, {"op": "reset", "seed": 0})[1]["legal"] == {"action": ["1"]}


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
        (lambda: Fields(TANK[0], ["wanted", "now"]), "which key each name belongs to"),
        (lambda: Fields(MAZE[0], ["x", "y", "goal_x", "goal_y", "fuel"]), "which key each name belongs to"),
        (lambda: Fields(TANK[0], {"levle": "now"}), "'levle', which is none of the observation's keys"),
        (lambda: Fields(TANK[0], {"level": "a", "target": "a"}), "2 different names"),
        (lambda: Fields(TWO, {"a", "b"}), "must be a list"),
        (lambda: Actions(PAIR, {"right": 1, "left": 0}), "must be a list"),
        (lambda: Actions(PAIR, None).legal([1, 1], is_mask=False), "as True and False"),
        (lambda: Actions(THREE, None).legal([True, False], is_mask=False), "each of 3 actions"),
        (lambda: Actions(THREE, None).legal([0, 2, 1], is_mask=True), "each of 3 actions"),
        (lambda: Actions(KEYS, None).legal([True, False, True], is_mask=False), "each of 3 parts"),
        (lambda: Actions(spaces.Box(-1, 1), None), "discrete actions"),
        (lambda: Actions(spaces.Discrete(2), None).choices["action"].key(0.5), "from 0 to 1"),
        (lambda: Actions(spaces.Discrete(2), None).choices["action"].label(None), "None is no action"),
    ],
)
def test_a_mistake_says_what_to_give(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
