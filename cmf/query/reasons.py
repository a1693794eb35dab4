"""Why a run relates two entities.

Each column that the two share has its part in their exact overlap. An entity's vector is close to the `transform` of
its own rows, which is a sum with a term for each link, label and word, so each of those has a part in the cosine too.
A model without vectors gives its own reasons.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import pandas as pd

from cmf.corpus.kinds import ENTITY, NAMES, Kind
from cmf.corpus.language import stop_words
from cmf.corpus.tokens import words_of
from cmf.errors import CmfError
from cmf.models.baselines.routes import shortest_path
from cmf.models.bonds import Bonds
from cmf.models.interface import Reason
from cmf.models.joined import ENCODER
from cmf.models.space import CosineScorer
from cmf.query.like_labels import likening_words
from cmf.query.names import Hit
from cmf.query.pairs import percentile, random_scores, score_of
from cmf.query.resolving import entity_hit, locate, vector_of
from cmf.query.respects import by_fields
from cmf.run.stored import StoredRun
from cmf.sources.anonymous import are_anonymous

REASONS_SHOWN = 12  # of each relation and side, in the table. The drawing in the app shows no more.
LINKED = "a link between them"
AS_A_WORD = " (word)"  # This follows a word that two different labels share.
_SIDES = pd.Index(["first", "second", "both"])


@dataclass(frozen=True)
class Explanation:
    score: float  # NaN if the run has no answer
    percentile: float  # of random pairs that score lower; ties count half
    random_scores: np.ndarray
    shares: pd.DataFrame  # relation, share: they sum to 1, unless nothing draws the two together
    reasons: pd.DataFrame  # relation, name, side (first, second or both), share: the shared first; they sum to 1
    path: list[str]  # a shortest chain of links, if the run read any


def _from_vectors(run: StoredRun, hits: tuple[Hit, Hit]) -> pd.DataFrame:
    """Return the reasons that the vectors give.

    A reason's weight is its part of the cosine, as the mean of the two ways round. A hub has 100,000 reasons.
    A label or word has no rows of its own, so beside one, all the reasons are the entity's.
    """
    places = [place for place, hit in enumerate(hits) if hit.kind == ENTITY]
    entities = np.array([hits[place].row for place in places])
    rows = {name: placer.own_rows(entities) for name, placer in run.placers.items()}
    placed = sum((run.placers[name].place(own) for name, own in rows.items()), np.zeros_like(run.vectors[entities]))
    lengths = np.maximum(np.linalg.norm(placed, axis=1), 1e-9)
    tables, by_words = [], []
    for name, placer in run.placers.items():
        weights, sides = np.zeros(placer.relation.columns), np.zeros(placer.relation.columns, np.int8)
        for own, place in enumerate(places):
            columns, parts = placer.parts_along(rows[name][[own]], vector_of(run, hits[1 - place]))
            weights[columns] += parts / lengths[own] / 2
            sides[columns] += 1 + place
        if len(places) == 2 and placer.relation.kind in (Kind.LABELS, Kind.TEXT):
            likened = likening_words(run.corpus, placer.relation, *entities)
            sides[list(likened)] = 0  # Their parts go to the words.
            by_words += [
                Reason(name, word + AS_A_WORD, "both", weights[label] / len(words))
                for label, words in likened.items()
                for word in words
            ]
            sides[placer.relation.sizes == 1] = 0  # What one entity alone has only lies where that entity does.
        held = np.flatnonzero(sides)
        names = [name] if placer.relation.kind is Kind.VECTORS else run.corpus.column_names(placer.relation)
        found = {"name": [names[one] for one in held.tolist()], "side": _SIDES.take(sides[held] - 1)}
        tables.append(pd.DataFrame({"relation": name, **found, "weight": weights[held]}))
        if run.overlap and len(places) == 2 and placer.relation.kind is Kind.GRAPH:  # Their bond has it so too.
            tables[-1].loc[np.isin(held, entities), ["name", "side"]] = LINKED, "both"
    return pd.concat([*tables, _listed(by_words)], ignore_index=True)


def _shared_names(run: StoredRun, entities: np.ndarray, weight: float) -> list[Reason]:
    """Return the words that two names share, as reasons.

    Names overlap by their runs of characters, and these words stand for those.
    """
    first, second = (words_of(run.corpus.name_column[entity], run.corpus.language) for entity in entities)
    words = [word for word in dict.fromkeys(first) if word in second]
    stops = stop_words(run.corpus.language) if len(words) > 1 else []
    words = [word for word in words if word not in stops] or words or ["(like spelling)"]
    return [Reason(NAMES, word, "both", weight * len(word) / sum(map(len, words))) for word in words]


def truly_shared(run: StoredRun, first: int, second: int, weights: np.ndarray) -> pd.DataFrame:
    """Return what two entities both have, each with its part in their overlap."""
    overlap, entities = run.overlap, np.array([first, second])
    assert overlap
    terms = overlap.terms(entities[:1], entities[1:], weights)
    fields, reasons = overlap.field_of(terms.col), []
    for field in np.unique(fields[terms.data > 0]).tolist():
        relation, parts = run.corpus.relations[overlap.fields[field]], terms.data[fields == field]
        if relation.name == NAMES:
            reasons += _shared_names(run, entities, float(parts.sum()))
            continue
        columns = (terms.col[fields == field] - overlap.bounds[field]) % relation.columns  # A graph has two sides.
        names = (
            run.corpus.name_column
            if relation.kind is Kind.GRAPH
            else run.corpus.memo.get(("labels", relation.name), relation.label_column)
        )
        reasons += map(Reason, repeat(relation.name), names.take(columns).texts, repeat("both"), parts.tolist())
    return _summed(_listed(reasons))


def _links_between(bonds: Bonds, first: int, second: int, score: float) -> pd.DataFrame:
    """Return the graphs that link two entities, each with what its bond adds to their score."""
    pair = np.array([first]), np.array([second])
    if not (whole := float(bonds.pairs(*pair)[0])):
        return _listed([])
    own = {name: Bonds(bonds.overlap, {name: share}).pairs(*pair)[0] for name, share in bonds.shares.items()}
    lacked = (1 - score) / (1 - whole)  # This is what the score lacked of 1, before the bonds raised it.
    return _listed([Reason(name, LINKED, "both", float(bond) * lacked) for name, bond in own.items() if bond])


def _summed(table: pd.DataFrame) -> pd.DataFrame:
    """Add up repeated reasons, so that one that both parts of the score give is one reason."""
    return table.groupby(["relation", "name"], sort=False, as_index=False).agg({"side": "first", "weight": "sum"})


def _are_stop_words(run: StoredRun, reasons: pd.DataFrame) -> pd.Series:
    texts = [relation.name for relation in run.corpus.of_kind(Kind.TEXT)]
    return reasons.relation.isin(texts) & reasons.name.isin(stop_words(run.corpus.language))


def _are_of_vectors(run: StoredRun, reasons: pd.DataFrame) -> pd.Series:
    """Tell which reasons are an encoder's or other joined vectors', and so name nothing that two entities have."""
    return reasons.relation.isin([relation.name for relation in run.fitted.relations if relation.kind is Kind.VECTORS])


def _of_whole_score(run: StoredRun, hits: tuple[Hit, Hit]) -> pd.DataFrame:
    """Return the reasons for both parts of the score.

    Two entities that have nothing in common but stop words are given no reasons: their cosine alone may be chance.
    """
    assert run.overlap and isinstance(run.scorer, CosineScorer)
    shared, share = truly_shared(run, hits[0].row, hits[1].row, run.overlap.weights), run.scorer.share
    score = score_of(run, *hits)
    links = _links_between(run.scorer.bonds, hits[0].row, hits[1].row, score)
    has_like_labels = any(likening_words(run.corpus, one, hits[0].row, hits[1].row) for one in run.fitted.relations)
    has_nothing = links.empty and _are_stop_words(run, shared).all() and not has_like_labels
    if not has_nothing and score <= 0:  # Their vectors lie apart, so only what they share counts.
        return pd.concat([shared, links], ignore_index=True)
    of_cosine = _from_vectors(run, hits)
    if has_nothing:
        return of_cosine[_are_of_vectors(run, of_cosine)]
    plain = shared.weight.sum()
    counted = run.overlap.tempered(plain, hits[0].row, hits[1].row) / (plain or 1)
    parts = [
        shared.assign(weight=shared.weight * counted * share),
        links.assign(weight=links.weight * bool(share)),  # With an overlap of 0, the score is the plain cosine.
        of_cosine.assign(weight=of_cosine.weight * (1 - share)),
    ]
    return _summed(pd.concat(parts))


def _from_holders(run: StoredRun, hits: tuple[Hit, Hit]) -> pd.DataFrame:
    """Return the entities that have either of two labels or words, as the reasons that join the two.

    Each weighs by its cosine with the other one.
    """
    weights, sides = np.zeros(run.corpus.size), np.zeros(run.corpus.size, np.int8)
    for place, hit in enumerate(hits):
        space = run.space(hit.kind)
        assert space.relation
        holders = space.relation.matrix.take_columns(space.columns[[hit.row]]).indices
        weights[holders] += run.vectors[holders] @ vector_of(run, hits[1 - place]) / max(len(holders), 1)
        sides[holders] += 1 + place
    held = np.flatnonzero(sides)
    found = {"name": run.corpus.name_column.take(held).texts, "side": _SIDES.take(sides[held] - 1)}
    return pd.DataFrame({"relation": "entities", **found, "weight": weights[held]})


def _listed(reasons: list[Reason]) -> pd.DataFrame:
    return pd.DataFrame(map(vars, reasons), columns=["relation", "name", "side", "weight"]).astype({"weight": float})


def _as_shares(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the relations' shares and the reasons' shares.

    A relation's share is of its net weight. Its reasons in favour divide that share between them.
    """
    net = table.groupby("relation", sort=False).weight.sum().clip(lower=0)
    shares = net / (net.sum() or 1)
    table = table[table.weight > 0]
    within = table.weight / table.groupby("relation").weight.transform("sum")
    table = table.assign(share=within * table.relation.map(shares).astype(float)).query("share > 0")
    table = table.drop(columns="weight").sort_values("share", ascending=False, kind="stable", ignore_index=True)
    return shares.rename("share").reset_index(), table


def link_path(run: StoredRun, first: int, second: int) -> list[str]:
    graphs = [relation for relation in run.fitted.relations if relation.kind is Kind.GRAPH]
    if not graphs:
        return []
    steps = [first, second]
    links = graphs[0].matrix
    if second not in links.row(first)[0] and first not in links.row(second)[0]:  # only then is the whole graph read
        steps = shortest_path(run.corpus.both_ways(graphs[0]), first, second)
    return [run.corpus.name_column[entity] for entity in dict.fromkeys(steps)]


def _reasons(run: StoredRun, first: Hit, second: Hit, by: Sequence[str]) -> pd.DataFrame:
    if by:
        scorer = by_fields(run, by)
        links = _links_between(scorer.bonds, first.row, second.row, score_of(run, first, second, by))
        return pd.concat([truly_shared(run, first.row, second.row, scorer.weights), links], ignore_index=True)
    if run.overlap and first.kind == second.kind == ENTITY:
        return _of_whole_score(run, (first, second))
    if not run.has_vectors:
        return _listed(getattr(run.scorer, "reasons", lambda first, second: [])(first.row, second.row))
    return (_from_vectors if ENTITY in (first.kind, second.kind) else _from_holders)(run, (first, second))


def explain(run: StoredRun, first: Hit | int, second: Hit | int, by: Sequence[str] = ()) -> Explanation:
    """Return a pair's score and the reasons for it. A number stands for the entity of that row."""
    first, second = (one if isinstance(one, Hit) else entity_hit(run, int(one)) for one in (first, second))
    score, kinds = score_of(run, first, second, by), (first.kind, second.kind)
    shares, table = _as_shares(_listed([]) if np.isnan(score) else _reasons(run, first, second, by))
    if run.overlap:
        order = np.lexsort((_are_of_vectors(run, table), table.side != "both"))
        table = table.take(order).reset_index(drop=True)
    path = link_path(run, first.row, second.row) if kinds == (ENTITY, ENTITY) else []
    return Explanation(score, percentile(run, score, kinds, by), random_scores(run, kinds, by), shares, table, path)


def as_table(run: StoredRun, first: Hit, second: Hit, by: Sequence[str] = ()) -> pd.DataFrame:
    """Return the score, each relation's share, its main reasons with theirs, and the path."""
    names = first.query, second.query
    pair, why = " and ".join(names), explain(run, first, second, by)
    if np.isnan(why.score):
        raise CmfError(f"Run '{run.name}' has no answer for {pair}: nothing in its relations connects one of them.")
    rows = [("score", pair, why.score), ("percentile", "among random pairs", why.percentile)]
    rows += [("share of the score", relation, share) for relation, share in why.shares.to_numpy()]
    headings = {"both": "shared {}", "first": f"{{}} of {names[0]}", "second": f"{{}} of {names[1]}"}
    main = why.reasons.groupby(["relation", "side"]).head(REASONS_SHOWN)
    places = {relation: place for place, relation in enumerate(why.shares.relation)}
    if not run.overlap:
        main = main.sort_values("relation", key=lambda names: names.map(places), kind="stable")
    for one in main.itertuples():
        rows.append((headings[one.side].replace("{}", one.relation, 1), one.name, one.share))
    if why.path:
        rows.append(("link path", " - ".join(why.path), len(why.path) - 1))
    return pd.DataFrame(rows, columns=["what", "name", "value"])


def table_for_names(run: StoredRun, first: str | int, second: str | int, by: Sequence[str] = ()) -> pd.DataFrame:
    return as_table(run, locate(run, first, ENTITY), locate(run, second, ENTITY), by)


def _has_bare_ids(run: StoredRun, name: str) -> bool:
    relation = run.corpus.relations.get(name)
    return relation is not None and are_anonymous(run.corpus, relation)


def for_a_reader(run: StoredRun, table: pd.DataFrame) -> pd.DataFrame:
    """Return some reasons by their shares.

    A name that several relations give stands once. Ids say nothing one by one, so those of a relation are counted.
    """
    is_counted = table.relation.map(lambda name: _has_bare_ids(run, name)).astype(bool)
    groups = table[is_counted].groupby("relation", as_index=False).agg(name=("name", "size"), share=("share", "sum"))
    groups["name"] = [f"{count:,} × {relation}" for count, relation in zip(groups.name, groups.relation, strict=True)]
    whole = pd.concat([table[~is_counted], groups]) if len(groups) else table
    whole = whole.sort_values("share", ascending=False, kind="stable")
    once = whole.groupby("name", sort=False, as_index=False).agg({"relation": "first", "share": "sum"})
    return once.sort_values("share", ascending=False, kind="stable")


def main_shared(run: StoredRun, first: int, second: int, by: Sequence[str] = ()) -> str:
    """Say in a few words what two entities share that counts most."""
    table = _as_shares(_reasons(run, entity_hit(run, first), entity_hit(run, second), by))[1]
    shared = table[(table.side == "both") & ~_are_stop_words(run, table) & ~_are_of_vectors(run, table)]
    if shared.empty:
        return "near in meaning" if ENCODER in table.relation.tolist() else ""
    relation = shared.groupby("relation").share.sum().idxmax()
    own = shared[shared.relation == relation]
    if _has_bare_ids(run, relation):
        return f"{relation} in common: {len(own):,}"
    is_a_word = own.name.str.endswith(AS_A_WORD)
    own = own if is_a_word.all() else own[~is_a_word]
    main = own.name[own.share >= own.share.max() / 10].head(3).tolist()
    if is_a_word.all():
        return f"similar {relation}: {', '.join(name.removesuffix(AS_A_WORD) for name in main)}"
    others = ", ".join(name for name in main if name != LINKED)
    if LINKED in main:
        return f"linked; same {relation}: {others}" if others else f"linked in '{relation}'"
    return f"same {relation}: {others}"
