"""The workspace that all of a server's sessions share."""

from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from cmf.workspace.shelves import default_root
from cmf.workspace.store import Workspace

if TYPE_CHECKING:
    pass


@st.cache_resource(show_spinner=False)
def _workspace_at(root: str) -> Workspace:
    return Workspace(Path(root))


def workspace() -> Workspace:
    """Return the whole server's workspace, so that all its sessions share what has been opened."""
    return _workspace_at(str(default_root()))
