"""Gymnasium's spaces as skycmd's fields and questions."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

MAX_FIELDS = 1024
MAX_OPTIONS = 255
# Up to this many values, a model learns each by itself even as a number. More would be blurred with their neighbours.
MAX_EXACT_NUMBERS = 32

Value = float | str | None
Reader = Callable[[Any], list[Value]]


def _numbers(observation: Any) -> list[Value]:
    return [value if math.isfinite(value) else None for value in np.asarray(observation, dtype=float).ravel().tolist()]


def _flatten(space: spaces.Space[Any], name: str) -> tuple[list[str], Reader]:
    if isinstance(space, spaces.Discrete) and space.n > MAX_EXACT_NUMBERS:
        return [name], lambda observation: [f"s{int(observation)}"]
    if isinstance(space, spaces.Text):
        return [name], lambda observation: [str(observation)]
    if isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        shape = space.shape or ()
        return [f"{name}_{index}" for index in range(math.prod(shape))] if shape else [name], _numbers
    if isinstance(space, spaces.Dict):
        parts: dict[Any, Any] = {
            key: _flatten(part, key if name == "obs" else f"{name}_{key}") for key, part in space.items()
        }
    elif isinstance(space, spaces.Tuple):
        parts = {index: _flatten(part, f"{name}_{index}") for index, part in enumerate(space)}
    else:
        raise TypeError(f"skycmd cannot read observations of {space}. Wrap the environment to give numbers.")
    names = [field for fields, _ in parts.values() for field in fields]
    return names, lambda observation: [value for key, (_, read) in parts.items() for value in read(observation[key])]


def _named(given: Sequence[str] | None, default: list[str], what: str) -> list[str]:
    if given is None:
        return default
    if isinstance(given, str) or len(set(given)) != len(given) or len(given) != len(default):
        raise ValueError(f"{what} must be a list of {len(default)} different names, but is {given!r}.")
    return [str(name) for name in given]


class Fields:
    """An observation as a state, with a field for each of its values, in order."""

    def __init__(self, space: spaces.Space[Any], names: Sequence[str] | None) -> None:
        default, self._read = _flatten(space, "obs")
        if len(default) > MAX_FIELDS:
            raise ValueError(
                f"An observation has {len(default)} values, and a tiny model reads at most {MAX_FIELDS}. "
                "Wrap the environment to give measurements in place of pixels."
            )
        self.names = _named(names, default, "fields")

    def state(self, observation: Any) -> dict[str, Value]:
        values = self._read(observation)
        if len(values) != len(self.names):
            raise ValueError(f"An observation has {len(values)} values, but its space has {len(self.names)}.")
        return dict(zip(self.names, values, strict=True))


class Choice:
    """One discrete action, as a question's options."""

    def __init__(self, count: int, start: int, names: Sequence[str] | None) -> None:
        if count > MAX_OPTIONS:
            raise ValueError(f"There are {count} actions, and a question has at most {MAX_OPTIONS} options.")
        self.start = start
        self.keys = _named(names, [str(start + index) for index in range(count)], "actions")

    def key(self, action: Any) -> str:
        if type(action) is int and 0 <= action - self.start < len(self.keys):
            return self.keys[action - self.start]
        if isinstance(action, str) and action in self.keys:
            return action
        try:
            index = operator.index(np.asarray(action).item()) - self.start
        except (TypeError, ValueError):
            index = -1
        if 0 <= index < len(self.keys):
            return self.keys[index]
        raise ValueError(
            f"{action!r} is no action. Give a whole number from {self.start} to {self.start + len(self.keys) - 1}."
        )

    def label(self, answer: Any) -> str | list[float]:
        """An oracle gives an action, or a probability for each."""
        if type(answer) is not int and np.size(answer) > 1:
            return [float(probability) for probability in np.ravel(answer)]
        return self.key(answer)


class Actions:
    """A discrete space is the question `action`. One of several parts is `action_0`, `action_1` and so on."""

    def __init__(self, space: spaces.Space[Any], names: Sequence[Any] | None) -> None:
        self._space = space
        if isinstance(space, spaces.Discrete):
            self.choices = {"action": Choice(int(space.n), int(space.start), names)}
            return
        if isinstance(space, spaces.MultiDiscrete):
            sizes = list(zip(space.nvec.ravel().tolist(), space.start.ravel().tolist(), strict=True))
        elif isinstance(space, spaces.MultiBinary):
            sizes = [(2, 0)] * math.prod(space.shape)
        else:
            raise TypeError(
                f"skycmd chooses among discrete actions, and these are {space}. "
                "Wrap the environment, as with gymnasium.wrappers.DiscretizeAction."
            )
        if names is not None and len(names) != len(sizes):
            raise ValueError(f"actions must have a list of names for each of the action's {len(sizes)} parts.")
        self.choices = {
            f"action_{index}": Choice(count, start, names[index] if names else None)
            for index, (count, start) in enumerate(sizes)
        }

    def parts(self, whole: Any) -> Iterable[tuple[str, Choice, Any]]:
        """Each question with its share of an action, or of anything else that is given for each part."""
        shares = [whole] if isinstance(self._space, spaces.Discrete) else list(whole)
        if len(shares) != len(self.choices):
            shares = np.ravel(whole).tolist()
        if len(shares) != len(self.choices):
            raise ValueError(f"{whole!r} must have {len(self.choices)} parts, as the actions do.")
        return ((name, choice, share) for (name, choice), share in zip(self.choices.items(), shares, strict=True))

    def action(self, answers: dict[str, str]) -> Any:
        values = [choice.start + choice.keys.index(answers[name]) for name, choice in self.choices.items()]
        if isinstance(self._space, spaces.Discrete):
            return values[0]
        return np.array(values, dtype=self._space.dtype).reshape(self._space.shape or -1)
