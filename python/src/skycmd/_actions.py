"""A Gymnasium action as skycmd's questions."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from skycmd._fields import distinct_names

MAX_OPTIONS = 255


class Choice:
    """One discrete action, as a question's options."""

    def __init__(self, count: int, start: int, names: Sequence[str] | None) -> None:
        if count > MAX_OPTIONS:
            raise ValueError(f"There are {count} actions, and a question has at most {MAX_OPTIONS} options.")
        self.start = start
        self.keys = distinct_names(range(start, start + count) if names is None else names, count, "actions")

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

    def unmasked(self, mask: Any) -> list[str]:
        flags = np.ravel(mask).tolist()
        if len(flags) != len(self.keys) or not set(flags) <= {0, 1}:
            raise ValueError(
                f"The action mask {mask!r} must have a True or a False for each of {len(self.keys)} actions. "
                "Have legal= give such a mask, or the legal actions."
            )
        return [key for key, flag in zip(self.keys, flags, strict=True) if flag]

    def allowed(self, given: Any) -> list[str]:
        """From a list of actions, or from a mask."""
        items = given if isinstance(given, np.ndarray) else np.array(list(given), dtype=object)
        values = items.ravel().tolist()
        if not values or not all(np.ndim(value) == 0 and value in (0, 1) for value in values):
            return [self.key(action) for action in values]
        kind = items.dtype if items is given else np.asarray(values).dtype
        is_whole = len(values) == len(self.keys)
        # Gymnasium's masks are int8.
        if kind.kind == "b" or (is_whole and (kind.kind == "f" or kind.itemsize == 1 or self.start > 0)):
            return self.unmasked(values)
        if len(set(values)) == len(values):
            return [self.key(action) for action in values]
        if len(self.keys) == 2:
            raise ValueError(
                f"{given!r} looks like an action mask, but with two actions [0, 1] would be a list of both. "
                "Give the mask as True and False."
            )
        return self.unmasked(values)


def _rows(nested: Any) -> list[Any]:
    """The innermost sequences."""
    items = nested if isinstance(nested, np.ndarray) else list(nested)
    if len(items) == 0 or np.isscalar(items[0]):
        return [items]
    return [row for item in items for row in _rows(item)]


def _binary_masks(rows: list[Any], parts: int) -> list[Any]:
    """In Gymnasium's mask of a MultiBinary, 0 and 1 fix a part, and 2 leaves it free."""
    flags = np.concatenate(rows)
    if len(flags) != parts or flags.dtype == bool:
        return rows
    return [[flag != 1, flag != 0] for flag in flags]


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

    def legal(self, given: Any, is_mask: bool) -> dict[str, list[str]]:
        """Each question's legal options. One mask for several parts has their masks end to end."""
        read = Choice.unmasked if is_mask else Choice.allowed
        if not isinstance(self._space, spaces.Discrete):
            ends = np.cumsum([len(choice.keys) for choice in self.choices.values()])
            given = _rows(given)
            if len(given) == 1 and len(given[0]) == ends[-1] and len(ends) > 1:
                given, read = np.split(np.asarray(given[0]), ends[:-1]), Choice.unmasked
            elif isinstance(self._space, spaces.MultiBinary) and (is_mask or len(given) != len(ends)):
                given, read = _binary_masks(given, len(ends)), Choice.unmasked
            if len(given) != len(ends):
                raise ValueError(f"{given!r} must have legal actions or a mask for each of {len(ends)} parts.")
        return {name: read(choice, share) for name, choice, share in self.parts(given)}

    def action(self, answers: dict[str, str]) -> Any:
        values = [choice.start + choice.keys.index(answers[name]) for name, choice in self.choices.items()]
        if isinstance(self._space, spaces.Discrete):
            return values[0]
        return np.array(values, dtype=self._space.dtype).reshape(self._space.shape or -1)
