"""Offers a Gymnasium environment to the skycmd command, which does all the training."""

from skycmd._lifetime import follow_parent

# Before the slower imports, which may hang too.
follow_parent()

from skycmd._serve import serve  # noqa: E402

__all__ = ["serve"]
