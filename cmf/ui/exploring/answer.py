"""How related two entities are, and why, as a drawing. Its style is in static/answer.css."""

from html import escape

import numpy as np
import pandas as pd
import streamlit as st

from cmf.corpus.kinds import ENTITY
from cmf.query import reasons
from cmf.query.names import Hit, is_only_numbered, names_of, shown_names
from cmf.query.neighbors import best_known, nearest
from cmf.run.stored import StoredRun
from cmf.ui.exploring import box, lists
from cmf.ui.kit import address
from cmf.ui.kit.palette import PALETTE
from cmf.ui.kit.widgets import notice
from cmf.workspace.editions import BUILT_IN

BARS = 40
SHORT_NAME = 22  # Names up to this long make the best examples.
LEAST_SHARE = 0.005  # of a reason that is worth showing
_VERDICTS = {99.5: "Closely related", 98: "Related", 90: "Loosely related", 0: "Hardly related"}  # by percentile
_BUILT_IN_EXAMPLES = [("violin", "piano"), ("coffee", "tea"), ("doctor", "hospital"), ("tiger", "zebra")]
_BUILT_IN_EXAMPLES += [("violin", "volcano")]
READING = (
    "The percentile is the share of 1,000 random pairs that score lower. "
    "A share is how much of the score a relation, or one link, label or word, accounts for."
)


def _examples(run: StoredRun) -> list[tuple[str, str]]:
    if run.corpus.name == BUILT_IN:
        return [pair for pair in _BUILT_IN_EXAMPLES if all(map(run.corpus.lookup.match, pair))]
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    known = best_known(run, 40)
    for hit in ([hit for hit in known if len(hit.name) <= SHORT_NAME] or known)[:4]:
        if run.has_vectors and not run.space().trained[hit.row]:
            continue
        near = nearest(run, hit, count=8) if run.has_vectors else pd.DataFrame()
        if len(near):
            is_short = near.name.str.len() <= SHORT_NAME
            near = near[is_short] if is_short.any() else near
            partner = near.name.iloc[run.corpus.prominence[near.index].argmax()]
            pairs.setdefault(frozenset((hit.name, partner)), (hit.name, partner))
    return list(pairs.values())


def examples(run: StoredRun) -> list[tuple[str, str]]:
    return run.memo.get("examples", lambda: _examples(run))


def _explanation(run: StoredRun, first: Hit, second: Hit) -> reasons.Explanation:
    return run.memo.get(("explanation", first.query, second.query), lambda: reasons.explain(run, first, second))


def prepare(run: StoredRun) -> None:
    """Work out what an untouched page shows."""
    for names in examples(run)[:1]:
        _explanation(run, *(names_of(run).search(name, 1, ENTITY)[0] for name in names))


def ask(run: StoredRun) -> tuple[Hit, Hit] | None:
    """Draw two search boxes, and pairs to try. Until either is touched, they hold the first of those."""
    is_untouched = not {"a", "b", "first", "second"} & address.whole().keys()
    defaults = examples(run)[0] if is_untouched and examples(run) else ("", "")
    if is_untouched:
        address.assume(a=defaults[0], b=defaults[1])
    left, right = st.columns(2, gap="medium")
    with left, st.container(gap="xsmall"):
        first = box.name_box(run, "First thing", "a", "first", defaults[0])
    with right, st.container(gap="xsmall"):
        second = box.name_box(run, "Second thing", "b", "second", defaults[1])
    return (first, second) if first and second else None


def offer_examples(run: StoredRun) -> None:
    def label(*pair: str) -> str:
        if not is_only_numbered(run.corpus):
            return " and ".join(pair)
        return " and ".join(shown_names(run.corpus, [run.corpus.lookup.find(name) for name in pair]))

    rows = [lists.Choice(label(first, second), {"a": first, "b": second}) for first, second in examples(run)]
    if rows:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.caption("Try", width="content")
            lists.choices(rows, "examples", lambda pair: address.go(**pair, first=None, second=None), inline=True)


def _among_random_pairs(why: reasons.Explanation) -> str:
    others = why.random_scores[~np.isnan(why.random_scores)]
    low, high = others.min(initial=min(why.score, 0)), others.max(initial=max(1.25 * why.score, 0.1))
    counts, _ = np.histogram(others, BARS, (low, high))
    heights = np.sqrt(counts / max(counts.max(), 1))  # so that the thin tail shows
    bars = "".join(f'<i style="height:{height:.1%}"></i>' for height in heights)
    place = (why.score - low) / (high - low)
    marker = f'<b class="{"right" if place > 0.6 else ""}" style="left:{place:.1%}"><span>this pair</span></b>'
    axis = f"<span>{low:z.1f}</span><span>scores of random pairs</span><span>{high:.1f}</span>"
    return f'<div class="spread"><div class="bars">{bars}{marker}</div><div class="axis">{axis}</div></div>'


def _verdict(why: reasons.Explanation) -> str:
    words = next(words for least, words in _VERDICTS.items() if why.percentile >= least)
    rank = f"above {min(why.percentile, 99.9):.1f}% of random pairs"
    return f'<div class="verdict"><strong>{why.score:.2f}</strong><div><b>{words}</b><br>{rank}</div></div>'


def _shares(why: reasons.Explanation, colours: dict[str, str]) -> str:
    parts = why.shares[why.shares.share >= LEAST_SHARE]
    if parts.empty:
        return ""
    bar, keys = "", ""
    for part in parts.itertuples():
        tint = f"--tint:{colours[part.relation]}"
        bar += f'<i style="{tint};flex:{part.share:.4f}"></i>'
        keys += f'<span style="{tint}">{escape(part.relation)} <b>{part.share:.0%}</b></span>'
    title = "<small>Where the score comes from</small>"
    return f'<div class="shares">{title}<div class="bar">{bar}</div><div class="keys">{keys}</div></div>'


def _apart_from_share(name: str) -> str:
    return f"“{name}”" if name.isdigit() else name


def _chips(run: StoredRun, why: reasons.Explanation, side: str, colours: dict[str, str], count: int) -> str:
    own = reasons.for_a_reader(run, why.reasons[why.reasons.side == side])
    shown = own[own.share >= LEAST_SHARE].head(count)
    chips = "".join(
        f'<li style="--tint:{colours[one.relation]}" title="{escape(one.relation)}">'
        f"{escape(_apart_from_share(one.name))} <small>{max(one.share, 0.01):.0%}</small></li>"
        for one in shown.itertuples()
    )
    return f"<ul>{chips}</ul>" if chips else ""


def _entity(run: StoredRun, hit: Hit, chips: str) -> str:
    own = f"<small>Of its own, and near the other</small>{chips}" if chips else ""
    summary = run.corpus.summary_column[hit.row] if hit.kind == ENTITY else f"The {hit.kind}"
    return f'<div class="entity"><h3>{escape(hit.name)}</h3><p>{escape(summary)}</p>{own}</div>'


def _bridge(
    run: StoredRun, pair: tuple[Hit, Hit], why: reasons.Explanation, colours: dict[str, str], count: int
) -> str:
    first = _entity(run, pair[0], _chips(run, why, "first", colours, count // 2))
    second = _entity(run, pair[1], _chips(run, why, "second", colours, count // 2))
    shared = _chips(run, why, "both", colours, count)
    middle = f"<small>Both have</small>{shared}" if shared else "<small>Nothing shared directly</small>"
    return f'<div class="bridge">{first}<div class="both"><div>{middle}</div></div>{second}</div>'


def _path(why: reasons.Explanation) -> str:
    steps = "".join(f"<span>{escape(name)}</span>" for name in why.path)
    return f'<div class="path"><small>Shortest chain of links</small>{steps}</div>' if len(why.path) > 1 else ""


def draw(run: StoredRun, pair: tuple[Hit, Hit], count: int = 12) -> bool:
    """Draw the answer with up to `count` shared things, and return whether the run has one."""
    first, second = pair
    why = _explanation(run, first, second)
    if np.isnan(why.score):
        notice(f"This run has no answer for '{first.name}' and '{second.name}': it knows nothing of one of them.")
        return False
    relations = list(dict.fromkeys([*run.corpus.relations, *why.shares.relation]))
    if len(relations) > len(PALETTE):  # Colours must repeat, so those with the greatest shares get theirs first.
        relations = list(dict.fromkeys([*why.shares.sort_values("share", ascending=False).relation, *relations]))
    colours = {name: PALETTE[place % len(PALETTE)] for place, name in enumerate(relations)}
    top = f'<div class="top">{_verdict(why)}{_among_random_pairs(why)}{_shares(why, colours)}</div>'
    st.html(f'<section class="cmf-answer">{top}{_bridge(run, pair, why, colours, count)}{_path(why)}</section>')
    return True
