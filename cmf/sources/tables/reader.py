"""The user's own tables: a folder of them, one edge list, or triples."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from cmf.corpus.draft import Draft, Edges, Text, TextBatch, opening_of, summarize
from cmf.corpus.tokens import MENTION, tokenize
from cmf.errors import CmfError
from cmf.sources.files import File
from cmf.sources.options import ImportOptions
from cmf.sources.tables.columns import STANDARD, Columns, assign, table_name
from cmf.sources.tables.headers import with_header
from cmf.sources.tables.sheets import SUFFIXES, as_text, read_grid, with_index
from cmf.storage.blocks import spans
from cmf.storage.pool import Pool

MOST_TYPES = 12  # of triples; the rest, and any under RARE_SHARE, are pooled
RARE_SHARE = 0.01
POOLED = "other"
_RESERVED = {*STANDARD, "words", "word", "entity", "category", POOLED}


def claims(files: list[File]) -> bool:
    return True


def read_columns(files: list[File], options: ImportOptions) -> list[Columns]:
    for file in files:
        if file.suffix in (".xls", ".ods", ".numbers", ".json") and (
            len(files) == 1 or table_name(file.stem) in STANDARD
        ):
            raise CmfError(f"'{file.name}' is in a format that cannot be read. Save it as {', '.join(SUFFIXES)}.")
    if len(files) > 1:
        files = [
            file for file in files if file.suffix in SUFFIXES and file.stem not in ("readme", "license", "licence")
        ]
    if not files:
        raise CmfError(f"Found no wiki dump and no table ({', '.join(SUFFIXES)}).")
    order = list(STANDARD)
    tables: dict[str, Columns] = {}
    entities: set[str] = set()
    for file in sorted(files, key=lambda file: [*order, table_name(file.stem)].index(table_name(file.stem))):
        name = table_name(file.stem)
        name = "links" if len(files) == 1 and name not in ("categories", "texts") else name
        if name in tables:
            raise CmfError(f"'{tables[name].file}' and '{file.name}' are both the {name} table. Keep one.")
        frame = with_header(read_grid(file), file.name, header=options.header, entities=entities)
        tables[name] = columns = assign(frame, file.name, name)
        if len(files) > 1:
            entities.update(frame[columns.first].unique(), frame[columns.second].unique() if name == "links" else ())
    return list(tables.values())


def read(files: list[File], options: ImportOptions, pool: Pool) -> Draft:
    pool.progress.begin("Reading the tables")
    tables = read_columns(files, options)
    used = [table.file for table in tables]
    draft = _draft(tables, f"Tables: {', '.join(used)}")
    draft.left_out.update(f"{file.name}, which is not a table" for file in files if file.name not in used)
    for names in (
        draft.names,
        *(edges.labels for edges in draft.relations.values() if isinstance(edges, Edges) and edges.labels),
    ):
        if twins := _near_twins(names):
            pool.progress.note(f"Names are kept verbatim, so {twins} are two things. Make them alike if they are one.")
    return draft


def _near_twins(names: list[str]) -> str:
    """Two names that differ only in case, spacing or a final full stop."""
    loose = pd.Series(names).str.normalize("NFKC").str.casefold().str.replace(r"\s+|\.$", "", regex=True)
    repeats = loose[loose.duplicated()]
    return " and ".join(repr(names[i]) for i in loose.index[loose == repeats.iloc[0]][:2]) if len(repeats) else ""


def from_frames(frames: dict[str, pd.DataFrame]) -> Draft:
    tables = []
    for name, frame in frames.items():
        frame = with_index(frame)
        named = any(isinstance(column, str) for column in frame)
        text = as_text(frame.rename(columns=str) if named else frame)
        tables.append(assign(text.set_axis(text.index + 1), name, table_name(name)))
    return _draft(tables, "Data frames: " + ", ".join(frames))


def _distinct(*columns: pd.Series) -> pd.Index:
    """In sorted order, so that the order of a file's rows does not change the result."""
    values = pd.Index(pd.concat([pd.Series([], dtype="str"), *columns]).unique()).sort_values()
    return values[values != ""]


def _split_types(types: pd.Series) -> Iterator[tuple[str, np.ndarray]]:
    shares = types[types != ""].value_counts(normalize=True).sort_index().sort_values(ascending=False, kind="stable")
    common = shares[shares >= RARE_SHARE].index[:MOST_TYPES]
    for name in common:
        yield (f"{name} (type)" if name in _RESERVED else name).replace(",", " "), (types == name).to_numpy()
    if (rare := ~types.isin(common).to_numpy()).any():
        yield POOLED, rare


def _join(parts: list[Edges]) -> Edges:
    weighted = any(part.weights is not None for part in parts)
    weights = [np.ones(len(part.rows)) if part.weights is None else part.weights for part in parts]
    rows, columns = np.concatenate([part.rows for part in parts]), np.concatenate([part.columns for part in parts])
    return Edges(rows, columns, parts[0].labels, np.concatenate(weights) if weighted else None, parts[0].parents)


def _display_names(ids: pd.Index, given: pd.Series) -> list[str]:
    """A name that two entities would share is followed by the id."""
    names = given.reindex(ids).fillna(ids.to_series())
    return names.where(~names.duplicated(keep=False) | (names == ids), names + " (" + ids + ")").tolist()


def _draft(tables: list[Columns], source: str) -> Draft:
    by_name = {table.table: table for table in tables}
    if "words" in by_name and "texts" in by_name:
        raise CmfError(f"'{by_name['words'].file}' and the texts would both be the words relation. Rename it.")
    about_entities = [table for table in tables if table.table != "category_parents"]
    linking = [table for table in tables if table.table == "links" or table.type is not None]
    ids = _distinct(*(t.frame[t.first] for t in about_entities), *(t.frame[t.second] for t in linking))
    for table in tables:  # a further table whose second column mostly names entities links them
        if (
            table.table not in STANDARD
            and table.type is None
            and _distinct(table.frame[table.second]).isin(ids).mean() > 0.5
        ):
            linking.append(table)
    ids = _distinct(ids.to_series(), *(table.frame[table.second] for table in linking))
    left_out: Counter[str] = Counter()

    def cells(table: Columns) -> tuple[pd.Series, pd.Series, pd.Series]:
        first, second = table.frame[table.first], table.frame[table.second]
        whole = (first != "") & (second != "")
        left_out[f"rows of {table.file} with an empty cell"] = int((~whole).sum())
        return first[whole], second[whole], whole

    def per_entity(name: str) -> pd.Series:
        first, second, _ = cells(by_name[name])
        values = second.set_axis(first)
        if not values.index.is_unique:
            values = values.groupby(level=0).agg("\n".join if name == "texts" else "first")
        return values

    parents = cells(by_name["category_parents"])[:2] if "category_parents" in by_name else ()
    parts: dict[str, list[Edges]] = {}
    for table in tables:
        if table.table in STANDARD and table.table not in ("links", "categories"):
            continue
        first, second, whole = cells(table)
        joins = any(table is other for other in linking)
        labels = ids if joins else _distinct(second, *(parents if table.table == "categories" else ()))
        named = None if joins else labels.tolist()
        edges = Edges(ids.get_indexer(first), labels.get_indexer(second), named, table.weights(whole))
        parts.setdefault("links" if table.type is not None else table.table, []).append(edges)
        if table.table == "categories" and parents:
            edges.parents = Edges(labels.get_indexer(parents[0]), labels.get_indexer(parents[1]))
        for name, rows in _split_types(table.frame.loc[whole, table.type]) if table.type is not None else ():
            weights = None if edges.weights is None else edges.weights[rows]
            name = f"{name} (type)" if name in by_name else name
            parts.setdefault(name, []).append(Edges(edges.rows[rows], edges.columns[rows], None, weights))
    draft = Draft(source, ids.tolist(), {name: _join(edges) for name, edges in parts.items()}, left_out=left_out)
    if "entities" in by_name:
        given = per_entity("entities")
        draft.ids = ids.tolist()
        draft.names = _display_names(ids, given)
        for entity, (key, name, plain) in enumerate(zip(ids, draft.names, given.reindex(ids), strict=True)):
            if name not in (key, plain):
                draft.aliases.append((plain, entity, "alias"))
    if "aliases" in by_name:
        first, second, _ = cells(by_name["aliases"])
        draft.aliases += sorted(zip(second, ids.get_indexer(first).tolist(), ["alias"] * len(first), strict=True))
    if "summaries" in by_name:
        draft.summaries = [summarize(text) for text in per_entity("summaries").reindex(ids).fillna("")]
    if "texts" in by_name:
        texts = per_entity("texts").reindex(ids).fillna("").str.replace(MENTION, " ")
        groups = (texts.iloc[span].tolist() for span in spans(len(ids)))
        batches = [TextBatch(tokenize(group), list(map(opening_of, group))) for group in groups]
        draft.relations["words"] = Text(lambda: batches)
    return draft
