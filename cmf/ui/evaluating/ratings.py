"""Users' files of pairs: ratings to save as a benchmark, and pairs to score."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import streamlit as st
from streamlit.typing import UploadedFile

from cmf.corpus.stored import StoredCorpus
from cmf.evaluation.benchmarks import Benchmark, read_benchmark
from cmf.evaluation.matching import match
from cmf.evaluation.pairs import score_file
from cmf.evaluation.scores import obstacle
from cmf.run.stored import StoredRun
from cmf.sources.files import File
from cmf.sources.options import Layout, Question
from cmf.ui.kit import address, exhibits, scope
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import (
    caption,
    change_button,
    confirm,
    confirmed_delete,
    contents,
    heading,
    notice,
    plain_errors,
)
from cmf.ui.managing import reading
from cmf.ui.security import access
from cmf.workspace import jobs, ratings, upkeep
from cmf.workspace.shelves import survey

UPLOAD_VIEW = "Your own ratings"

Result = TypeVar("Result")


def available(corpus: StoredCorpus) -> tuple[dict[str, Benchmark], list[str]]:
    """Return every benchmark that opens, and the names of those that cover the corpus well enough to score."""
    found, problems = survey(ratings.names(workspace()), lambda name: ratings.named(workspace(), name))
    for problem in problems.values():
        notice(problem, "warning")
    covering = [one.name for one in found if not obstacle(one, match(corpus, one).covered.to_numpy())]
    return {one.name: one for one in found}, covering


def read_upload(
    upload: UploadedFile, form: str, hint: str, read: Callable[[File, str | None, Layout], Result]
) -> Result | None:
    """Read an uploaded file. Return None while a question about it waits for its answer."""
    choices = reading.Choices.about(form, upload.file_id)
    layout = dict(choices.options)
    columns = layout.pop("columns", "")
    columns = st.text_input("Columns", columns, key=choices.key("columns"), placeholder=hint, width=420)
    try:
        with workspace().scratch() as work:
            file = File(upload.name, Path(jobs.save_uploads(work, contents([upload]))[0]))
            return read(file, columns.strip() or None, Layout(**layout))
    except Question as question:
        reading.ask(question, choices)
        return None


def uploader(label: str, key: str) -> UploadedFile | None:
    upload = st.file_uploader(label, disabled=not access.may_change(), max_upload_size=100, key=key)
    return upload if access.may_change() else None


def score_upload(run: StoredRun) -> None:
    if not (upload := uploader("A file with two names on each row. Its other columns are kept.", "pairs")):
        return
    runs = scope.siblings(run)
    hint = "If these are wrong: term,term by heading or number"
    if scored := read_upload(
        upload, "pairs", hint, lambda file, columns, layout: score_file(runs, file, columns, layout)
    ):
        counts, *details = scored.reading
        notice(counts, "warning" if scored.unmatched else "success")
        context = ". ".join(map(scope.about, runs))
        title = f"Scores of {upload.name}"
        exhibits.table(scored.table, title, f"{counts} {context}", "uploaded", scored.table, " ".join(details))


def _save_form(corpus: StoredCorpus, benchmark: Benchmark, chosen: list[str]) -> None:
    matches = match(corpus, benchmark)
    covered = f"{matches.covered.sum():,} of its {len(matches):,} pairs name two entities of '{corpus.name}'."
    problem = obstacle(benchmark, matches.covered.to_numpy())
    notice(f"{covered} {problem}", "warning" if problem else "info")
    exhibits.grid(exhibits.titled(matches[["term_1", "entity_1", "term_2", "entity_2", "rating"]].head(5)), "read")
    caption(" ".join(benchmark.reading))
    name = st.text_input("Name of the benchmark", benchmark.name, width=320).strip()
    if change_button("Save the ratings", type="primary"):
        saved = ratings.save(workspace(), benchmark, name)
        address.go(benchmarks=[*chosen, saved], benchmark=saved, view="Matches" if problem else "Ratings")
        confirm(f"Saved the ratings as '{saved}'. {covered}")
        st.rerun()


def upload_form(corpus: StoredCorpus, chosen: list[str]) -> None:
    left, right = st.columns([3, 2], gap="large")
    with left, plain_errors():
        upload = uploader("A file with two terms and a rating on each row", "ratings")
        hint = "If these are wrong: term,term,rating by heading or number"
        if upload and (benchmark := read_upload(upload, "ratings", hint, read_benchmark)):
            _save_form(corpus, benchmark, chosen)
    with right, plain_errors():
        for saved in workspace().names("benchmark"):
            with st.container(horizontal=True, vertical_alignment="center", border=True):
                heading(saved, level=4)
                if confirmed_delete(f"benchmark '{saved}'", f"delete-benchmark-{saved}"):
                    upkeep.delete(workspace(), "benchmark", saved)
                    confirm(f"Deleted the ratings '{saved}'.")
                    st.rerun()
