"""The run or corpus that a page is about, chosen beside its title."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from cmf.corpus.stored import StoredCorpus
from cmf.run.stored import StoredRun
from cmf.ui.kit import address, controls
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import dead_end, notice, title_row
from cmf.workspace.editions import BUILT_IN

SELECTOR_WIDTH = 250


def default_of(runs: Iterable[StoredRun]) -> StoredRun:
    """Return the first of the default model that read all of its corpus, as far as there is one."""
    return max(runs, key=lambda run: (run.model == "cmf", len(run.settings.relations) >= len(run.corpus.relations)))


def current_run(suits: Callable[[StoredRun], bool] = lambda run: True) -> tuple[StoredRun, dict[str, StoredRun]]:
    """Return the run in the URL, or else its corpus's newest standard one, and all that can be chosen."""
    every, problems = workspace().runs()
    runs = {run.name: run for run in reversed(every) if suits(run)}
    if not runs:
        for problem in problems.values():
            notice(problem, "warning")
        page = "train" if every or address.get("corpus") else "home"
        dead_end("There is no run to show here yet. Training one takes a few seconds.", page, "Train a run")
    asked, corpus = address.get("run"), address.get("corpus")
    of_corpus = [run for run in runs.values() if run.corpus.name == corpus]
    run = runs.get(asked) or default_of(of_corpus or runs.values())
    if asked and asked not in runs:
        reason = problems.get(asked, f"Run '{asked}' is gone, or cannot be shown on this page.")
        notice(f"{reason} This is '{run.name}'.", "warning")
    elif not asked and not of_corpus and corpus in workspace().names("corpus"):
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(f"Corpus '{corpus}' has no run to show here yet. This is '{run.name}', of '{run.corpus.name}'.")
            address.link("train", "Train on it", corpus=corpus)
    address.assume(corpus=run.corpus.name, run=run.name)
    return run, runs


def run_selector(run: StoredRun, runs: dict[str, StoredRun], width: int = SELECTOR_WIDTH) -> None:
    def write(name: str) -> None:
        address.go(corpus=runs[name].corpus.name, run=name)

    controls.one("Run", "run", list(runs), run.name, write, **controls.bare("model_training", width))


def run_page(title: str, suits: Callable[[StoredRun], bool] = lambda run: True) -> StoredRun:
    row = title_row(title)
    run, runs = current_run(suits)
    with row:
        run_selector(run, runs)
    return run


def corpus_page(title: str) -> StoredCorpus:
    """Return the corpus in the URL, or else that of the run there, or else the user's newest."""
    row = title_row(title)
    found, problems = workspace().corpora()
    corpora = {corpus.name: corpus for corpus in found}
    if not corpora:
        workspace().corpus(BUILT_IN)  # raises the reason
    asked = address.get("corpus")
    if asked and asked not in corpora:
        notice(problems.get(asked, f"Corpus '{asked}' is gone.") + " Here is another.", "warning")
    newest = max(found, key=lambda corpus: (corpus.name != BUILT_IN, corpus.manifest["created"]))
    of_run = [run.corpus for run in workspace().runs()[0] if run.name == address.get("run")]
    with row:
        look = controls.bare("database", SELECTOR_WIDTH)
        return corpora[controls.one("Corpus", "corpus", list(corpora), [*of_run, newest][0].name, **look)]


def siblings(run: StoredRun) -> list[StoredRun]:
    """Return the runs of the same corpus, this one first."""
    return [run, *(other for other in workspace().runs_of(run.corpus) if other.name != run.name)]


def without_path(setting: Any) -> Any:
    """Return a setting without its path.

    An encoder may be a folder on the server. Results name only the folder, since visitors see pins.
    """
    is_path = isinstance(setting, str) and (Path(setting).is_absolute() or setting.startswith(("~", ".")))
    return Path(setting).name if is_path else setting


def without_paths(table: pd.DataFrame) -> pd.DataFrame:
    """Take the paths out of a table that has a column for each setting."""
    return table.assign(**{name: table[name].map(without_path) for name in table if name == "encoder_model"})


def about(run: StoredRun) -> str:
    """Describe a run well enough to tell a pinned result from that of any other."""
    values = {name: without_path(getattr(run.settings, name)) for name in run.settings.tunable()}
    settings = ", ".join(
        f"{name.replace('_', ' ')} {value}"
        for name, value in values.items()
        if value not in (None, "") and value is not False
    )
    return f"Run {run.name}: {run.model} on {run.corpus.name} ({', '.join(run.settings.relations)}); {settings}"
