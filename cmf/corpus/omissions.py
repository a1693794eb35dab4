"""What an import left out, in words."""

from typing import Any


def omissions(manifest: dict[str, Any]) -> list[str]:
    lines = [f"Left out: {count:,} {reason}" for reason, count in manifest["left_out"].items()]
    if isolated := manifest["isolated"]:
        lines.append(f"{isolated:,} entities have no relations at all, and will get no vector.")
    return lines
