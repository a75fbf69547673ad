"""A Gymnasium observation as skycmd's fields."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

MAX_FIELDS = 1024
# Up to this many values, a model learns each by itself even as a number. More would be blurred with their neighbours.
MAX_EXACT_NUMBERS = 32

Value = float | str | None
Reader = Callable[[Any], list[Value]]
# Names in the shape of the space: a name or a list for an array, a dict for a Dict, and a list for a Tuple.
Names = str | Sequence[Any] | Mapping[Any, Any] | None


def _numbers(observation: Any) -> list[Value]:
    return [value if math.isfinite(value) else None for value in np.asarray(observation, dtype=float).ravel().tolist()]


def _parts(space: spaces.Space[Any]) -> dict[Any, spaces.Space[Any]]:
    if isinstance(space, spaces.Dict):
        return dict(space.spaces)
    return dict(enumerate(space.spaces)) if isinstance(space, spaces.Tuple) else {}


def _size(space: spaces.Space[Any]) -> int:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        return sum(map(_size, _parts(space).values()))
    return math.prod(space.shape or ())


def _reader(space: spaces.Space[Any]) -> Reader:
    if isinstance(space, spaces.Discrete) and space.n > MAX_EXACT_NUMBERS:
        return lambda observation: [f"s{int(observation)}"]
    if isinstance(space, spaces.Text):
        return lambda observation: [str(observation)]
    if isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        return _numbers
    if not isinstance(space, spaces.Dict | spaces.Tuple):
        raise TypeError(f"skycmd cannot read observations of {space}. Wrap the environment to give numbers.")
    readers = {key: _reader(part) for key, part in _parts(space).items()}
    return lambda observation: [value for key, read in readers.items() for value in read(observation[key])]


def distinct_names(given: Any, count: int, what: str) -> list[str]:
    """A set has no order, and a dict's is not what its author meant."""
    names = [] if isinstance(given, str | set | frozenset | Mapping) else [str(name) for name in given]
    if len(names) != count or len(set(names)) != count:
        raise ValueError(f"{what} must be a list of {count} different names, but is {given!r}.")
    return names


def _words(name: Any) -> str:
    return "".join(f"{word.lower()}_" for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W_]+", str(name)))


def _openings(space: spaces.Space[Any], path: Sequence[Any]) -> set[str]:
    """What the name of a value in the space may start with: its key, with any of the keys just above that."""
    own = {"".join(map(_words, path[start:])) for start in range(len(path))}
    parts = _parts(space).items() if isinstance(space, spaces.Dict) else ()
    return own.union(*(_openings(part, [*path, key]) for key, part in parts))


def _share_out(space: spaces.Dict, names: list[str], path: Sequence[Any]) -> dict[Any, list[str]] | None:
    """Each name goes to the key that it starts with, and those of no key to the one key that is left."""
    openings = {key: _openings(part, [*path, key]) for key, part in space.items()}
    shares: dict[Any, list[str]] = {key: [] for key in openings}
    strays: list[str] = []
    for name in names:
        words = _words(name)
        fits = {key: max(map(len, filter(words.startswith, own)), default=0) for key, own in openings.items()}
        best = [key for key, length in fits.items() if length == max(fits.values()) > 0]
        (shares[best[0]] if len(best) == 1 else strays).append(name)
    if empty := [key for key, share in shares.items() if not share]:
        shares[empty[0]] = strays
    return shares if all(len(shares[key]) == _size(part) for key, part in space.items()) else None


def _split(space: spaces.Space[Any], given: Any, path: Sequence[Any]) -> Mapping[Any, Names]:
    """The names of each part of a Dict or a Tuple."""
    parts, what = _parts(space), "fields" + "".join(f"[{key!r}]" for key in path)
    if isinstance(given, Mapping):
        if unknown := [key for key in given if key not in parts]:
            raise ValueError(f"{what} names {unknown[0]!r}, which is none of the observation's keys: {list(parts)}.")
        return given
    if isinstance(space, spaces.Tuple) and isinstance(given, list | tuple) and len(given) == len(parts):
        return dict(enumerate(given))
    if not all(isinstance(name, str) for name in given):
        raise ValueError(f"{what} must be a dict with names for the keys {list(parts)}, but is {given!r}.")
    names = distinct_names(given, _size(space), what)
    if isinstance(space, spaces.Dict):
        if shares := _share_out(space, names, path):
            return shares
        # Gymnasium sorts a Dict's keys, so their order is the author's only where they are not sorted.
        if list(map(str, parts)) == sorted(map(str, parts)) or not all(isinstance(key, str) for key in parts):
            example = {key: ["..."] * min(_size(part), 3) for key, part in parts.items()}
            raise ValueError(
                f"{what} does not say which key each name belongs to, and a Dict loses the order of its keys. "
                f"Give the names by key, as in {what}={example}."
            )
    rest = iter(names)
    return {key: [next(rest) for _ in range(_size(part))] for key, part in parts.items()}


def _names(space: spaces.Space[Any], given: Names, default: str, path: Sequence[Any]) -> list[str]:
    """A name for each value, in the reader's order."""
    if isinstance(given, str):
        if _size(space) == 1:
            return [given]
        return _names(space, None, given, path)
    if isinstance(space, spaces.Dict | spaces.Tuple):
        shares = {} if given is None else _split(space, given, path)
        prefix = "" if isinstance(space, spaces.Dict) and not path else f"{default}_"
        parts = _parts(space).items()
        return [name for key, part in parts for name in _names(part, shares.get(key), f"{prefix}{key}", [*path, key])]
    if given is not None:
        return distinct_names(given, _size(space), "fields" + "".join(f"[{key!r}]" for key in path))
    return [f"{default}_{index}" for index in range(_size(space))] if space.shape else [default]


class Fields:
    """An observation as a state, with a field for each of its values."""

    def __init__(self, space: spaces.Space[Any], names: Names) -> None:
        self._read, size = _reader(space), _size(space)
        if size > MAX_FIELDS:
            raise ValueError(
                f"An observation has {size} values, and a tiny model reads at most {MAX_FIELDS}. "
                "Wrap the environment to give measurements in place of pixels."
            )
        if isinstance(names, str):
            distinct_names(names, size, "fields")
        self.names = distinct_names(_names(space, names, "obs", []), size, "fields")

    def state(self, observation: Any) -> dict[str, Value]:
        values = self._read(observation)
        if len(values) != len(self.names):
            raise ValueError(f"An observation has {len(values)} values, but its space has {len(self.names)}.")
        return dict(zip(self.names, values, strict=True))
