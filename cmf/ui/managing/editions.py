"""The built-in corpora that a workspace has not used yet."""

import streamlit as st

from cmf.ui.kit import address
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import caption, change_button, plain_errors
from cmf.workspace import inventory
from cmf.workspace.editions import NEWER


def _offer(name: str, about: str, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"), plain_errors():
        if change_button(f"Add {name}", key=f"{key}-{name}"):
            with st.spinner("Making the corpus"):
                workspace().corpus(name)
            address.go(corpus=name, add=None)
            st.rerun()
        caption(f"{about}.")


def choose() -> None:
    offers = inventory.offers(workspace())
    for name, about in offers.items():
        _offer(name, about, "built-in")
    if not offers:
        caption("This workspace has all the built-in corpora.")


def offer_newer() -> None:
    """Offer today's built-in corpus to a workspace that has only an earlier edition."""
    if about := inventory.offers(workspace()).get(NEWER):
        _offer(NEWER, about, "newer")
