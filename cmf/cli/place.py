"""The workspace of a command."""

from cmf.workspace.store import Workspace


def workspace() -> Workspace:
    return Workspace.default()
