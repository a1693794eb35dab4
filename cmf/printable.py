"""Users' text on a terminal. A name must not steer it, so control characters become spaces."""

import re

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # The last turn text round.


def printable(text: str) -> str:
    return _CONTROL.sub(" ", text)


def printable_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def shortened(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[: characters - 1]}…"


def size(count: float) -> str:
    return f"{count / 2**30:.1f} GiB" if count >= 2**30 else f"{max(count / 2**20, 1):.0f} MiB"
