"""CMF Explorer's app: `streamlit run app.py`. Navigation and safety only."""

from pathlib import Path

import streamlit as st

from cmf.ui import access, components, widgets

PAGES = {
    "home": "home",
    "corpora": "database",
    "train": "model_training",
    "explore": "search",
    "relate": "compare_arrows",
    "map": "map",
    "scores": "leaderboard",
    "conflicts": "difference",
    "notebook": "book",
}


def main() -> None:
    # Set before the navigation, which would otherwise fetch each page's icon from Google as the favicon.
    st.set_page_config("CMF Explorer", components.ICON, "wide", initial_sidebar_state=230)
    folder = Path(__file__).resolve().parent / "pages"
    pages = [
        st.Page(folder / f"{name}.py", title=name.title(), icon=f":material/{icon}:") for name, icon in PAGES.items()
    ]
    with widgets.plain_errors():
        st.navigation(pages).run()


app = st.App(main, middleware=access.middleware(), routes=components.ROUTES)
