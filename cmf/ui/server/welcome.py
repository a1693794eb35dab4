"""Home, before there is a run. It loads no numerical library, so a newcomer sees it at once."""

import streamlit as st

from cmf import deferred
from cmf.ui.kit import activity, address, components
from cmf.ui.kit.widgets import caption, change_button, title_row
from cmf.ui.security import access
from cmf.ui.server import warming
from cmf.workspace.editions import BUILT_IN
from cmf.workspace.tasks import Import, Train

QUESTION = "How related are these two things, and why?"


def drop_zone() -> None:
    """Draw a place to drop files. A dropped file is read, imported, trained on and mapped, with one press."""
    if not access.may_change():
        return
    label = "Drop your own table, graph or notes here"
    if uploads := st.file_uploader(label, accept_multiple_files=True, key=f"drop-{address.get('corpus')}"):
        warming.wait_for_libraries()
        deferred.load("cmf.ui.managing.importer:in_one_step")(uploads)


def draw() -> None:
    title_row(QUESTION)
    st.html(
        '<p class="cmf-lead">CMF Explorer answers that for any wiki, graph or catalogue. It learns vectors for '
        "entities, categories and words in one space, to search, map, check against people and take with you.</p>"
    )
    components.mount("matrices", "picture")
    if not any(job.is_live for job in activity.watch(Import, Train)):
        if change_button("Train on the built-in corpus", type="primary", icon=":material/play_arrow:"):
            activity.start(Train(corpus=BUILT_IN, then_map=True))
        caption("It takes seconds, with no network. The built-in corpus is nouns from WordNet, not Wikipedia.")
        drop_zone()
        address.link("corpora", "Or bring your own by path or download", add="true")
