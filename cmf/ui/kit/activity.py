"""Jobs as they run: stage, time left, loss, and the buttons to cancel or resume."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import streamlit as st

from cmf.corpus.omissions import omissions
from cmf.progress import duration
from cmf.storage.manifests import read_manifest
from cmf.ui.kit import address, charts
from cmf.ui.kit.widgets import caption, change_button, confirm, heading, notice, plain_errors
from cmf.ui.security import access
from cmf.workspace import jobs
from cmf.workspace.jobs import Job
from cmf.workspace.shelves import Shelves
from cmf.workspace.tasks import Compare, Download, DrawMap, FindNeighbors, FitSuggestions, HoldOut, Import, Task, Train

REFRESH_SECONDS = 0.5


def start(task: Task, uploads: Mapping[str, bytes] = {}) -> NoReturn:
    """Submit a task. The job goes into the URL, so that `follow` opens what it makes, even after a reload."""
    address.go(job=jobs.submit(Shelves.default(), task, uploads).folder.name)
    st.rerun()


def _manifest(kind: str, name: str) -> dict[str, Any]:
    return read_manifest(Shelves.default().place(kind, name))


def _training_of(corpus: str) -> Job | None:
    every = jobs.listing(Shelves.default())
    own = [job for job in every if isinstance(job.task, Train) and job.task.corpus == corpus]
    return max(own, key=lambda job: job.folder.name, default=None)


def follow() -> None:
    """Once the job in the URL is done, show what it made."""
    awaited = address.get("job")
    done = [job for job in jobs.listing(Shelves.default()) if job.status == "done"] if awaited else []
    for job in (job for job in done if job.folder.name == awaited):
        made = job.state.result
        notes = job.state.notes if access.is_owner() or not job.task.is_private else []
        if isinstance(job.task, Import) and job.task.then_train and (training := _training_of(made)):
            address.go(job=training.folder.name)
            confirm(f"Imported '{made}'.", [*notes, *omissions(_manifest("corpus", made))])
            follow()
        elif isinstance(job.task, Import | Download) and made in Shelves.default().names("corpus"):
            address.go(corpus=made, job=None, add=None)
            confirm(f"Imported '{made}'.", [*notes, *omissions(_manifest("corpus", made))])
        elif isinstance(job.task, Download):
            address.go(job=None)
            confirm(f"Downloaded the ratings '{made}'. They are on the Scores page.")
        elif not isinstance(
            job.task, Compare | DrawMap | FindNeighbors | FitSuggestions | HoldOut
        ) and made in Shelves.default().names("run"):
            address.go(corpus=_manifest("run", made)["corpus"], run=made, job=None)
            confirm(f"Run '{made}' is ready.", notes)
        else:
            address.go(job=None)


def _live(job: Job) -> None:
    state = job.state
    stage = ": ".join(filter(None, [state.subject, state.stage]))
    left = f", about {duration(state.seconds_left)} left" if state.seconds_left else ""
    is_shown = access.is_owner() or not job.task.is_private
    caption(
        {"queued": "Waiting for the job ahead", "starting": "Starting"}.get(
            job.status, (stage if is_shown else "Working") + left
        )
    )
    st.progress(min(state.done / state.total, 1.0) if state.total else 0.0)
    for note in state.notes if is_shown else []:
        notice(note)
    if len(state.losses) > 1:
        charts.chart(charts.loss_curve(state.losses), f"loss-{job.folder.name}")


def _card(job: Job) -> None:
    key = job.folder.name
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            heading(job.title, job.status, 4)
            if job.is_live and change_button("Cancel", key=f"cancel-{key}"):
                job.cancel()
            if (
                not job.is_live
                and (access.is_owner() or not job.task.is_private)
                and change_button("Resume", key=f"resume-{key}", type="primary")
            ):
                job.start()
                address.go(job=key)
                st.rerun()
            if not job.is_live and change_button("Dismiss", key=f"dismiss-{key}"):
                job.dismiss()
                st.rerun()
        if job.is_live:
            _live(job)
        elif message := job.state.message if access.is_owner() else job.state.public_message:
            notice(message, "error")


def watch(*kinds: type[Task], of: tuple[str, str] | None = None, about: Sequence[tuple[str, str]] = ()) -> list[Job]:
    """Show the unfinished jobs of some kinds, or only those `of` one stored thing.

    With `about`, a job that has stopped is shown only if it needs one of those things.
    It reruns the page whenever one makes something or stops.
    """

    def look() -> tuple[list[Job], object]:
        found = [
            job
            for job in jobs.listing(Shelves.default())
            if isinstance(job.task, kinds)
            and (not of or of in job.task.needs)
            and (job.is_live or not about or any(thing in about for thing in job.task.needs))
        ]
        return found, [(job.folder, job.is_live, job.state.subject) for job in found]

    found, before = look()
    if any(job.status == "done" and job.folder.name == address.get("job") for job in found):
        st.rerun()  # it ended after `follow` looked

    @st.fragment(run_every=REFRESH_SECONDS if any(job.is_live for job in found) else None)
    def cards() -> None:
        with plain_errors():
            current, now = look()
            if now != before:
                st.rerun()
            for job in current:
                if job.status != "done":
                    _card(job)

    with st.container(key=f"jobs-{kinds[0].__name__}"):
        cards()
    return found
