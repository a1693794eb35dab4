"""Choosing, uploading and showing benchmarks and their scores."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from cmf.corpus.corpus import Corpus
from cmf.evaluation.benchmarks import Benchmark, read_benchmark
from cmf.evaluation.matching import match
from cmf.evaluation.scores import obstacle
from cmf.sources.files import File
from cmf.ui import access, exhibits
from cmf.ui.widgets import caption, change_button, confirmed_delete, contents, notice, plain_errors, slug, workspace
from cmf.workspace import jobs, ratings, upkeep
from cmf.workspace.store import survey
from cmf.workspace.training import letters

TUNED = "† The defaults of cmf were tuned on this benchmark, so its figures there may flatter it."
DEPARTURES = pd.DataFrame(
    [
        ("Loss", "Non-zero cells only", "All cells, so unrelated entities are pushed apart"),
        ("Solver", "SGD, up to 220 passes", "Subspace iteration, 3 passes, the same result on any threads"),
        ("Links (X)", "PPMI of 50 walks, window 5", "Smoothed PPMI of 20 walks, window 3, and every direct link"),
        ("Categories (Y)", "PPMI of walks", "The labels themselves, weighted by rarity"),
        ("Words (Z)", "PPMI of walks", "tf-idf with title words"),
        ("Balance", "The matrix with most cells dominates", "Each relation is scaled to a set share of the space"),
        (
            "Last step",
            "None",
            "Entities move towards those they share links, categories and words with, and those that name them",
        ),
    ],
    columns=["what", "cmf-paper", "cmf"],
)


def available(corpus: Corpus) -> tuple[dict[str, Benchmark], list[str]]:
    """Every benchmark that opens, and the names of those that cover the corpus well enough to score."""
    found, problems = survey(ratings.names(workspace()), lambda name: ratings.named(workspace(), name))
    for problem in problems.values():
        notice(problem, "warning")
    covering = [one.name for one in found if not obstacle(one, match(corpus, one).covered.to_numpy())]
    return {one.name: one for one in found}, covering


@contextmanager
def uploaded(upload: UploadedFile) -> Iterator[File]:
    with workspace().scratch() as work:
        yield File(upload.name, Path(jobs.save_uploads(work, contents([upload]))[0]))


def upload_form() -> None:
    for saved in workspace().names("benchmark"):
        with st.container(horizontal=True, vertical_alignment="center"):
            caption(saved)
            if confirmed_delete(f"benchmark '{saved}'", f"delete-benchmark-{saved}"):
                upkeep.delete(workspace(), "benchmark", saved)
                st.rerun()
    upload = st.file_uploader("A file with two terms and a rating on each row", disabled=not access.may_change())
    if not upload or not access.may_change():
        return
    columns = st.text_input("Columns, if in doubt", placeholder="term,term,rating: by heading or number", width=320)
    with plain_errors():
        with uploaded(upload) as file:
            benchmark = read_benchmark(file, columns or None)
        caption(f"{len(benchmark.pairs):,} pairs, read like this:")
        exhibits.grid(benchmark.pairs[["term_1", "term_2", "rating"]].head(3))
        name = st.text_input("Name of the benchmark", slug(benchmark.name), width=320).strip()
        if change_button("Save the ratings", type="primary"):
            st.query_params["benchmarks"] = [
                *st.session_state.get("several-benchmarks", []),
                ratings.save(workspace(), benchmark, name),
            ]
            st.rerun()


def for_reading(corpus: Corpus, table: pd.DataFrame) -> pd.DataFrame:
    """Table 1 with a row for each run, and Spearman x 100 with its interval under each benchmark."""
    rows: dict[tuple[object, ...], dict[str, object]] = {}
    for row in table.itertuples():
        lead = {"model": row.model, "relations": letters(corpus, tuple(row.relations.split(","))), "run": row.run}
        cells = rows.setdefault((row.model, str(row.run)), lead)
        name = row.benchmark + (" †" if table.tuned[table.benchmark == row.benchmark].eq(True).any() else "")
        cells[name] = "not applicable" if pd.isna(row.run) else "too few pairs"
        if pd.notna(row.spearman):
            cells[name] = f"{100 * row.spearman:.1f}  [{100 * row.low:.1f}, {100 * row.high:.1f}]"
        if pd.notna(row.gap):
            paired = f"{100 * row.gap:+.1f}  [{100 * row.gap_low:+.1f}, {100 * row.gap_high:+.1f}]"
            cells[f"gap, {row.benchmark}"] = "best baseline" if row.gap_low == row.gap_high == 0 else paired
    shown = pd.DataFrame(rows.values())
    first = table.drop_duplicates(["model", "run"])
    return shown.assign(
        **{
            "seconds to fit": first.seconds.round(1).to_numpy(),
            "note": first.note.where(first.run.isna(), "").to_numpy(),
        }
    ).pipe(lambda frame: frame if frame.note.any() else frame.drop(columns="note"))
