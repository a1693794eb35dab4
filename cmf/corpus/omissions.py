"""What an import left out, in words."""

from collections.abc import Mapping
from typing import Any


def left_out_lines(counts: Mapping[str, int]) -> list[str]:
    """Return a line for each reason. Each reason is written in the plural, so a count of one follows it."""
    return [
        f"Left out: {what} (1)" if count == 1 else f"Left out: {count:,} {what}"
        for what, count in counts.items()
        if count
    ]


def omissions(manifest: dict[str, Any]) -> list[str]:
    lines = left_out_lines(manifest["left_out"])
    if isolated := manifest["isolated"]:
        subject = "1 entity has" if isolated == 1 else f"{isolated:,} entities have"
        lines.append(f"{subject} no relations at all, and will get no vector.")
    return lines
