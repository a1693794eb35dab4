"""What is round every page: the menu, and news of jobs."""

import streamlit as st

from cmf.ui.kit import activity, address, components, widgets
from cmf.ui.kit.background import in_background
from cmf.ui.server import warming, welcome
from cmf.workspace import jobs
from cmf.workspace.shelves import Shelves

EXPLORING, EVALUATING = ["home", "explore", "relate", "map"], ["scores", "conflicts", "notebook"]
MANAGING = ["corpora", "train", "use"]
PAGES = [*EXPLORING, *EVALUATING, *MANAGING]
_PAIR = ("a", "b", "first", "second")  # It follows from Home to Relate.


def _is_blank() -> bool:
    return not Shelves.default().names("run") and not jobs.listing(Shelves.default())


def draw() -> None:
    st.set_page_config(page_icon=components.ICON, layout="wide")
    pages = [st.Page(address.page_file(name), title=name.title()) for name in PAGES]
    page = st.navigation(pages, position="hidden")  # Streamlit's own menu would drop the run from the URL
    st.set_page_config(page_title=f"{page.title} · CMF Explorer")
    components.frame_page()
    menu = st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xxsmall", key="menu")
    awaited = address.get("job")
    with widgets.plain_errors():
        activity.follow()
    address.begin(page.title)
    if address.get("job") != awaited:
        address.send_controls_again()
    with menu:
        st.html('<b class="cmf-brand">CMF Explorer</b>', width="content")
        for name in PAGES:
            if name in (EVALUATING[0], MANAGING[0]):
                st.html('<i class="cmf-apart"></i>', width="content")
            pair = {part: address.get(part) for part in _PAIR if name == "relate" and address.get(part)}
            address.link(name, name.title(), None, **pair)
    widgets.confirmation(page.title)
    with widgets.plain_errors():
        if page.title == "Home" and _is_blank():
            welcome.draw()
            in_background(warming.wait_for_libraries)
        else:
            warming.wait_for_libraries()
            page.run()
