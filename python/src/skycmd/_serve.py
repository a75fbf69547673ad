"""The simulator's side of the protocol: one line of JSON for each request, on standard input and output."""

import inspect
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

import gymnasium

from skycmd._actions import Actions
from skycmd._fields import Fields, Names

PROTOCOL = 1
# For an environment with no time limit, in which a stuck model would never end.
DEFAULT_MAX_STEPS = 10_000

Message = dict[str, Any]


def _with_info(function: Callable[..., Any]) -> Callable[[Any, Message], Any]:
    """A function that cannot do with the observation alone gets the step's `info` too."""
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return function
    except ValueError:
        # A function in C may have no signature.
        pass
    return lambda observation, _: function(observation)


def _mask_method(env: gymnasium.Env[Any, Any]) -> Callable[[], Any] | None:
    """`action_masks`, of the outermost wrapper that has it."""
    while not hasattr(env, "action_masks") and isinstance(env, gymnasium.Wrapper):
        env = env.env
    method = getattr(env, "action_masks", None)
    return method if callable(method) else None


class Simulator:
    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        oracle: Callable[..., Any],
        fields: Fields,
        actions: Actions,
        legal: Callable[..., Iterable[Any]] | None,
    ) -> None:
        self._env, self._oracle, self._fields, self._actions = env, _with_info(oracle), fields, actions
        self._legal = _with_info(legal) if legal else None
        self._mask_method = _mask_method(env)
        self._threshold = env.spec.reward_threshold if env.spec else None
        self._seen: tuple[Any, Message] = None, {}
        self._return = 0.0

    def _own_mask(self, observation: Any, info: Message) -> Any:
        for holder in info, observation:
            if isinstance(holder, Mapping) and holder.get("action_mask") is not None:
                return holder["action_mask"]
        return self._mask_method() if self._mask_method else None

    def _view(self, observation: Any, info: Message, is_over: bool = False) -> Message:
        self._seen = observation, info
        view: Message = {"state": self._fields.state(observation)}
        if is_over:
            return view
        if self._legal:
            view["legal"] = self._actions.legal(self._legal(observation, info), is_mask=False)
        elif (mask := self._own_mask(observation, info)) is not None:
            view["legal"] = self._actions.legal(mask, is_mask=True)
        return view

    def _outcome(self, info: dict[str, Any]) -> str:
        has_won = info.get("is_success", self._threshold is None or self._return >= self._threshold)
        return "success" if has_won else "failure"

    def reply(self, request: Message) -> Message:
        if request["op"] == "reset":
            self._return = 0.0
            return self._view(*self._env.reset(seed=request["seed"]))
        if request["op"] == "oracle":
            parts = self._actions.parts(self._oracle(*self._seen))
            return {"answers": {name: choice.label(answer) for name, choice, answer in parts}}
        observation, reward, terminated, truncated, info = self._env.step(self._actions.action(request["answers"]))
        self._return += float(reward)
        is_over = bool(terminated or truncated)
        reply = self._view(observation, info, is_over)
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
    oracle: Callable[..., Any],
    *,
    fields: Names = None,
    actions: Sequence[Any] | None = None,
    legal: Callable[..., Iterable[Any]] | None = None,
    fallback: Any = None,
    name: str | None = None,
) -> None:
    """Answers skycmd until it is done. Run the script as `skycmd train --game SCRIPT --out MODEL`.

    Args:
        env: An environment with discrete actions. The same seed must give the same episode.
        oracle: The controller to copy. From an observation to an action, or to a probability for each.
            If it takes a second argument, as `legal` may too, that is the last `info`.
        fields: A name for each value of an observation. For a Dict, a dict from its keys to their names.
            The default is a Dict's keys, or else `obs_0`, `obs_1` and so on.
        actions: A name for each action. The default is its number.
        legal: From an observation to the legal actions, or to a mask. The default is the environment's own mask.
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
        # Only an episode shows whether the environment has a mask.
        "legal": True,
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
