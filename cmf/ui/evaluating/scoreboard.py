"""A comparison: the form that runs it, and its tables as a reader wants them. Spearman is always times 100."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.evaluation import links
from cmf.evaluation.latex import to_latex
from cmf.evaluation.scores import setting_columns
from cmf.models.registry import MODELS, TRAINABLE, TUNABLE
from cmf.run.stored import StoredRun
from cmf.ui.kit import activity, controls, scope
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import caption, change_button, plain_errors
from cmf.ui.kit.wording import label_of
from cmf.ui.managing import joining
from cmf.workspace.comparison import SHORT_BUDGET, Comparison
from cmf.workspace.tasks import Compare

TUNED = "† The defaults of cmf were tuned on this benchmark, so its figures there may flatter it."
SHORTENED = "A short budget is fewer passes or walks than in the paper, with longer steps, which “Options” can restore."
CENTRED = "A centred run is the paper's model less the direction that all its vectors share."
HELD_OUT = (
    "Up to a tenth of the links are removed before training, and each is then ranked among all entities. "
    "The mean reciprocal rank (MRR) is the mean of 1 / rank, so 1 is perfect; in the top 10 is the share ranked there."
)
DEPARTURES = pd.DataFrame(
    [
        ("Loss", "Non-zero cells only", "All cells, so unrelated entities are pushed apart"),
        ("Solver", "SGD, up to 220 passes", "Subspace iteration, 3 passes, the same result on any threads"),
        ("Links (X)", "PPMI of 50 walks, window 5", "PPMI of 20 walks, window 3, and every incoming link"),
        ("Categories (Y)", "PPMI of walks", "The labels themselves, weighted by rarity"),
        ("Words (Z)", "PPMI of walks", "tf-idf with title words"),
        ("Balance", "The matrix with most cells dominates", "Each field's weight is learned from the corpus"),
        ("Last step", "None", "Entities move towards those that they share links, categories and words with"),
        ("Score", "The cosine", "The cosine, the exact overlap of the fields, and any direct link"),
    ],
    columns=["What", "cmf-paper", "cmf"],
)
_NO_SWEEP = "Nothing"
_IN_WORDS = {("centre", True): "centred", ("centre", False): "as published"}
MOST_SEEDS = 10
MOST_WITH_GAPS = 2  # With more benchmarks, their gaps would not fit the page.


def can_hold_out_links(corpus: StoredCorpus) -> bool:
    def tried() -> bool:
        try:
            return len(links.choose(links.both_ways(corpus))) > 0
        except CmfError:
            return False

    return corpus.memo.get("can hold out links", tried)


def _options(corpus: StoredCorpus, by_links: bool) -> Compare:
    applicable = [name for name in TRAINABLE if not MODELS[name].lacks(corpus)]
    models = controls.several("Models", "models", applicable, placeholder="All but the encoder")
    seeds_place = st.container()
    sweepable = [_NO_SWEEP, *(name for name in TUNABLE if name not in ("seed", "weight", *joining.SETTINGS))]
    swept = controls.one("Setting to vary", "sweep", sweepable, format_func=label_of)
    settings: dict[str, Any] = {}
    if swept != _NO_SWEEP and (values := controls.lines("Its values, one on each line", "values", height=100)):
        settings[swept] = ",".join(values)
    full = controls.switch("The paper's full settings", "full", help="Many times slower, for under a point.")
    task = Compare(corpus=corpus.name, models=models, link_prediction=by_links, settings=settings, full=full)
    fitted = Comparison(workspace(), task).seeds_fitted()
    with seeds_place:
        seeds = controls.number("Seeds to average over", "seeds", range(1, max(fitted, MOST_SEEDS) + 1), fitted)
    return task.model_copy(update={"seeds": seeds})


def launcher(corpus: StoredCorpus, by_links: bool) -> Comparison:
    """Draw the comparison that the options describe, and the button that fits what it lacks."""
    row = st.container(horizontal=True, vertical_alignment="center")
    working = activity.watch(Compare, of=("corpus", corpus.name))
    with row:
        start = st.container(horizontal=True, vertical_alignment="center")
        with st.popover("Options", icon=":material/tune:", key="comparison-options"):
            task = _options(corpus, by_links)
            if not by_links:
                controls.switch("Leave out repeated pairs, and pairs of one entity", "distinct")
    comparison = Comparison(workspace(), task)
    with start, plain_errors():
        if not (missing := comparison.missing()):
            caption("Every run of this comparison is fitted.")
        elif any(job.is_live for job in working):
            caption("Rows appear as they finish.")
        else:
            cost = comparison.cost(missing)
            if change_button("Run the comparison", type="primary", icon=":material/play_arrow:"):
                activity.start(task)
            caption(f"{len(missing)} runs to fit, the quick ones first: {cost}.")
    return comparison


def _lead(row: Any, settings: Sequence[str]) -> dict[str, object]:
    values = {name.replace("_", " "): getattr(row, name) for name in settings if pd.notna(getattr(row, name))}
    own = [_IN_WORDS.get((name, value), f"{name} {value}") for name, value in values.items()]
    return {"Model": row.model, "Learns from": row.relations.replace(",", " + "), "Settings": ", ".join(own)}


def row_names(table: pd.DataFrame) -> pd.Series:
    """Call each row of a chart as the table does."""
    leads = [_lead(row, setting_columns(table)) for row in table.itertuples()]
    names = pd.Series([" · ".join(map(str, filter(None, lead.values()))) for lead in leads], table.index)
    is_unclear = table.run.groupby(names).transform("nunique") > 1
    return names.mask(is_unclear, names + " · " + table.run.astype("str"))


def _without_empty(shown: pd.DataFrame) -> pd.DataFrame:
    return shown.loc[:, (shown.astype("str").fillna("") != "").any()] if len(shown) else shown


def _spread(deviation: float, form: str) -> str:
    return "" if pd.isna(deviation) else f" ± {deviation:{form}}"


def ratings_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each run. A benchmark's headings end in words of ours, so that they cannot clash."""
    tuned = set(table.benchmark[table.tuned.eq(True)])
    is_wide = table.benchmark.nunique() > MOST_WITH_GAPS
    leads: dict[str, dict[str, object]] = {}
    tails: dict[str, dict[str, object]] = {}
    for row in table.itertuples():
        key = str(row.run if pd.notna(row.run) else [row.model])
        cells = leads.setdefault(key, _lead(row, setting_columns(table)))
        name = f"{row.benchmark}{' †' if row.benchmark in tuned else ''}: Spearman × 100"
        cells[name] = "" if pd.isna(row.run) else "too few pairs"
        if pd.notna(row.spearman):
            spread = _spread(100 * row.spearman_sd, ".1f")
            cells[name] = f"{100 * row.spearman:.1f}{spread} [{100 * row.low:.1f}, {100 * row.high:.1f}]"
        if pd.notna(row.gap) and not is_wide:
            paired = f"{100 * row.gap:+.1f} [{100 * row.gap_low:+.1f}, {100 * row.gap_high:+.1f}]"
            is_best = row.gap_low == row.gap_high == 0
            cells[f"{row.benchmark}: gap to best baseline"] = "best baseline" if is_best else paired
        tail = tails.setdefault(key, {"Seconds": round(row.seconds, 1), "Run": row.run, "Note": ""})
        if pd.isna(row.run) or row.note == SHORT_BUDGET:
            tail["Note"] = row.note
    shown = pd.DataFrame(leads.values())
    if not shown.duplicated(["Model", "Learns from", "Settings"]).any():  # those tell the rows apart
        tails = {key: tail | {"Run": ""} for key, tail in tails.items()}
    return _without_empty(shown.join(pd.DataFrame(tails.values())))


def ratings_caption(table: pd.DataFrame, distinct: bool) -> str:
    counted = table.dropna(subset="pairs").drop_duplicates("benchmark")
    coverage = "; ".join(f"{row.benchmark}, {row.pairs:,} of {row.total:,}" for row in counted.itertuples())
    is_wide = table.benchmark.nunique() > MOST_WITH_GAPS
    gaps = "The CSV has each gap to the best baseline." if is_wide else "A gap has a paired interval."
    sentences = [
        "Spearman's rank correlation with people's ratings, times 100, and its bootstrap 95% interval.",
        gaps if table.gap.notna().any() else "",
        "± is the standard deviation over seeds." if table.spearman_sd.notna().any() else "",
        f"Pairs: {coverage}.",
        "Repeated pairs, and pairs of one entity, are left out." if distinct else "",
        CENTRED if "centre" in table else "",
        TUNED if table.tuned.eq(True).any() else "",
        SHORTENED if table.note.eq(SHORT_BUDGET).any() else "",
    ]
    return " ".join(filter(None, sentences))


def links_table(table: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for row in table.itertuples():
        cells = _lead(row, setting_columns(table))
        if pd.notna(row.mrr):
            cells["Mean reciprocal rank"] = f"{row.mrr:.3f}{_spread(row.mrr_sd, '.3f')}"
            cells["In the top 10"] = f"{row.hits_at_10:.1%}{_spread(row.hits_at_10_sd, '.1%')}"
            cells |= {"Links held out": row.held_out, "Seconds": round(row.seconds, 1)}
        rows.append(cells | {"Note": row.note})
    return _without_empty(pd.DataFrame(rows))


def context_of(runs: Sequence[StoredRun]) -> str:
    return ". ".join(map(scope.about, runs))


def latex_button(table: pd.DataFrame) -> None:
    st.download_button(
        "LaTeX",
        lambda: to_latex(table, ["model", "relations", *setting_columns(table)]),
        "table.tex",
        icon=":material/download:",
        type="tertiary",
        on_click="ignore",
    )
