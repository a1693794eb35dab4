"""Jobs as they run: stage, time left, loss, and the buttons to cancel or resume."""

from collections.abc import Callable

import streamlit as st

from cmf.models.estimate import duration
from cmf.ui import access, exhibits, figures
from cmf.ui.widgets import caption, change_button, heading, notice, plain_errors, workspace
from cmf.workspace import jobs
from cmf.workspace.jobs import Job

REFRESH_SECONDS = 0.5


def _live(job: Job) -> None:
    state = job.state
    stage = ": ".join(filter(None, [state.get("subject"), state.get("stage")]))
    left = f", about {duration(state['seconds_left'])} left" if state.get("seconds_left") else ""
    caption({"queued": "Waiting for the job ahead", "starting": "Starting"}.get(job.status, stage + left))
    st.progress(min(state["done"] / state["total"], 1.0) if state.get("total") else 0.0)
    for note in state.get("notes", []):
        notice(note)
    if len(state.get("losses", [])) > 1:
        exhibits.chart(figures.loss_curve(state["losses"]), f"loss-{job.folder.name}")


def _card(job: Job) -> None:
    key = job.folder.name
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            heading(job.title, job.status)
            if job.is_live and change_button("Cancel", key=f"cancel-{key}"):
                job.cancel()
            if (
                not job.is_live
                and (access.is_local() or not job.arguments.get("scheduler"))
                and change_button("Resume", key=f"resume-{key}", type="primary")
            ):
                job.start()
                st.rerun()
            if not job.is_live and change_button("Dismiss", key=f"dismiss-{key}"):
                job.dismiss()
                st.rerun()
        if job.is_live:
            _live(job)
        elif message := job.state.get("message"):
            notice(message, "error")


def watch(wanted: Callable[[Job], bool]) -> list[Job]:
    """Shows the unfinished jobs that are wanted, and reruns the page whenever one makes something or stops."""

    def look() -> tuple[list[Job], object]:
        found = [job for job in jobs.listing(workspace()) if wanted(job)]
        return found, [(job.folder, job.is_live, job.state.get("subject")) for job in found]

    found, before = look()

    @st.fragment(run_every=REFRESH_SECONDS if any(job.is_live for job in found) else None)
    def cards() -> None:
        with plain_errors():
            current, now = look()
            if now != before:
                st.rerun()
            for job in current:
                if job.status != "done":
                    _card(job)

    cards()
    return found
