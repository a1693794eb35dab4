"""A table of results for a paper. It needs the booktabs package."""

import re

import pandas as pd

from cmf.evaluation.measures import MEASURES

_ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
DAGGER = "†"
_ESCAPES |= {DAGGER: r"\dag{}", "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}


def escape(value: object) -> str:
    text = "" if pd.isna(value) else " ".join(str(value).split())
    return re.sub(r"[\\~^<>|\[*&%$#_{}†]", lambda found: _ESCAPES.get(found[0], "\\" + found[0]), text)


def _figures(values: pd.Series, spreads: pd.Series, digits: int) -> list[str]:
    """Return the figures as LaTeX cells, with the best in bold."""
    cells = []
    for value, spread in zip(values, spreads, strict=True):
        figure = f"{value:.{digits}f}".replace("-", "$-$")
        figure = rf"\textbf{{{figure}}}" if round(value, digits) == round(values.max(), digits) else figure
        cells.append("--" if pd.isna(value) else figure + ("" if pd.isna(spread) else rf" $\pm$ {spread:.{digits}f}"))
    return cells


def _tabular(texts: pd.DataFrame, figures: dict[str, list[str]], comment: str) -> str:
    headings = [*(name.replace("_", " ").capitalize() for name in texts), *figures]
    rows = [
        [*map(escape, row), *(cells[place] for cells in figures.values())] for place, row in enumerate(texts.to_numpy())
    ]
    header, *body = (" & ".join(cells) + r" \\" for cells in [list(map(escape, headings)), *rows])
    opening = rf"\begin{{tabular}}{{{'l' * texts.shape[1]}{'r' * len(figures)}}}"
    return "\n".join(
        [f"% {comment}", opening, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""]
    )


def _labels(rows: pd.DataFrame, lead: list[str]) -> pd.DataFrame:
    """Return the leading columns and, if those do not tell every row apart, its seeds or its run."""
    for more in ([], ["seed"], ["run"]):
        labels = rows[[column for column in dict.fromkeys(lead + more) if column in rows]]
        if not labels.duplicated().any():
            break
    return labels


def to_latex(table: pd.DataFrame, lead: list[str]) -> str:
    """Return a table in LaTeX.

    Scores on ratings get a column for each benchmark, and held-out cells one for each measure.
    """
    lead = [column for column in lead if column in table]
    spread = r"Mean $\pm$ standard deviation over seeds, where there are several. Needs \usepackage{booktabs}."
    if "mrr" in table:
        rows = table.dropna(subset="mrr")
        rows = rows.reindex(columns=rows.columns.union([f"{column}_sd" for column in MEASURES]))
        figures = {
            name: _figures(rows[column], rows[f"{column}_sd"], 3) for column, name in MEASURES.items() if column in rows
        }
        return _tabular(_labels(rows, lead), figures, f"Held-out cells. {spread}")
    scored = table.dropna(subset="run")
    by_benchmark = dict(list(scored.groupby("benchmark", sort=False)))
    tuned = set(scored.benchmark[scored.tuned.eq(True)])
    figures = {
        f"{name}{DAGGER * (name in tuned)}": _figures(100 * rows.spearman, 100 * rows.spearman_sd, 1)
        for name, rows in by_benchmark.items()
    }
    spread += " A dagger marks a benchmark that the defaults of cmf were tuned on." * bool(tuned)
    texts = _labels(next(iter(by_benchmark.values()), scored), lead)
    return _tabular(texts, figures, f"Spearman x 100. {spread}")
