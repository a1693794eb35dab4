"""The built-in corpora that a workspace has not used yet."""

import streamlit as st

from cmf.ui import address
from cmf.ui.widgets import caption, change_button, plain_errors, workspace
from cmf.workspace import built_in


def _offer(name: str, about: str, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"), plain_errors():
        if change_button(f"Add {name}", key=f"{key}-{name}"):
            with st.spinner("Making the corpus"):
                workspace().corpus(name)
            address.go(corpus=name, add=None)
            st.rerun()
        caption(f"{about}.")


def choose() -> None:
    offers = built_in.offers(workspace())
    for name, about in offers.items():
        _offer(name, about, "built-in")
    if not offers:
        caption("This workspace has all the built-in corpora.")


def offer_newer() -> None:
    """To a workspace whose built-in corpus is an earlier edition, until it has the new one."""
    if about := built_in.offers(workspace()).get(built_in.NEWER):
        _offer(built_in.NEWER, about, "newer")
