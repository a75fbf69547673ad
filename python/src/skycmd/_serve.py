"""The simulator's side of the protocol: one line of JSON for each request, on standard input and output."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

import gymnasium

from skycmd._spaces import Actions, Fields

PROTOCOL = 1
# For an environment with no time limit, in which a stuck model would never end.
DEFAULT_MAX_STEPS = 10_000

Message = dict[str, Any]


class Simulator:
    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        oracle: Callable[[Any], Any],
        fields: Fields,
        actions: Actions,
        legal: Callable[[Any], Iterable[Any]] | None,
    ) -> None:
        self._env, self._oracle, self._fields, self._actions, self._legal = env, oracle, fields, actions, legal
        self._threshold = env.spec.reward_threshold if env.spec else None
        self._observation: Any = None
        self._return = 0.0

    def _view(self, observation: Any, is_over: bool = False) -> Message:
        self._observation = observation
        view: Message = {"state": self._fields.state(observation)}
        if self._legal and not is_over:
            parts = self._actions.parts(self._legal(observation))
            view["legal"] = {name: [choice.key(action) for action in allowed] for name, choice, allowed in parts}
        return view

    def _outcome(self, info: dict[str, Any]) -> str:
        has_won = info.get("is_success", self._threshold is None or self._return >= self._threshold)
        return "success" if has_won else "failure"

    def reply(self, request: Message) -> Message:
        if request["op"] == "reset":
            self._return = 0.0
            return self._view(self._env.reset(seed=request["seed"])[0])
        if request["op"] == "oracle":
            parts = self._actions.parts(self._oracle(self._observation))
            return {"answers": {name: choice.label(answer) for name, choice, answer in parts}}
        observation, reward, terminated, truncated, info = self._env.step(self._actions.action(request["answers"]))
        self._return += float(reward)
        is_over = bool(terminated or truncated)
        reply = self._view(observation, is_over)
        reply["reward"] = float(reward)
        if is_over:
            reply["outcome"] = self._outcome(info)
        return reply


def _take_standard_streams() -> tuple[TextIO, TextIO]:
    """From here on, whatever Python or a C library prints goes to standard error, and nothing else reads a request."""
    streams = open(os.dup(0), encoding="utf-8"), open(os.dup(1), "w", encoding="utf-8")  # noqa: SIM115
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # An earlier print may have left its line open.
    streams[1].write("\n")
    return streams


def serve(
    env: gymnasium.Env[Any, Any],
    oracle: Callable[[Any], Any],
    *,
    fields: Sequence[str] | None = None,
    actions: Sequence[Any] | None = None,
    legal: Callable[[Any], Iterable[Any]] | None = None,
    fallback: Any = None,
    name: str | None = None,
) -> None:
    """Answers skycmd until it is done. Run the script as `skycmd train --game SCRIPT --out MODEL`.

    Args:
        env: An environment with discrete actions. The same seed must give the same episode.
        oracle: The controller to copy. From an observation to an action, or to a probability for each.
        fields: A name for each value of an observation. The default is `obs_0`, `obs_1` and so on.
        actions: A name for each action. The default is its number.
        legal: From an observation to the actions that may be taken.
        fallback: The action to take when the model abstains.
        name: The game's name. The default is the environment's id.
    """
    if sys.stdin.isatty():
        raise SystemExit(f"This script is for skycmd to run. Try: npx skycmd check {sys.argv[0]}")
    choices = Actions(env.action_space, actions)
    simulator = Simulator(env, oracle, Fields(env.observation_space, fields), choices, legal)
    name = re.sub(r"[^\w.-]", "-", name or (env.spec.id if env.spec else Path(sys.argv[0]).stem))
    hello: Message = {
        "name": name,
        "questions": {
            question: {
                "type": "choice",
                "instructions": f"What is the {question} in {name}?",
                "criteria": dict.fromkeys(choice.keys),
            }
            for question, choice in choices.choices.items()
        },
        "acts": list(choices.choices),
        "legal": legal is not None,
        "max_steps": (env.spec and env.spec.max_episode_steps) or DEFAULT_MAX_STEPS,
    }
    if fallback is not None:
        hello["fallback"] = {question: choice.key(action) for question, choice, action in choices.parts(fallback)}

    requests, replies = _take_standard_streams()
    encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode

    def send(message: Message) -> None:
        replies.write(encode({"skycmd": PROTOCOL, **message}) + "\n")
        replies.flush()

    try:
        send(hello)
        for line in requests:
            send(simulator.reply(json.loads(line)))
    finally:
        env.close()
