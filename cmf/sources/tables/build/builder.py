"""The one builder: tables whose columns have roles become a draft of a corpus."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from cmf.corpus.attributes import Attribute
from cmf.corpus.draft import SMALLEST_WEIGHT, Dense, Draft, Edges, Source, summarize
from cmf.corpus.kinds import NAMES
from cmf.errors import CmfError
from cmf.sources.schemas import Role
from cmf.sources.tables.blocks import block_of
from cmf.sources.tables.build.attributes import attributes_of, merged
from cmf.sources.tables.build.directions import both_ways, undirected_rows
from cmf.sources.tables.build.labels import in_one_spelling, respelled, with_paths, without, without_placeholders
from cmf.sources.tables.build.look_ups import as_attribute, led_on, look_up_for, names_in, unspoken_for
from cmf.sources.tables.build.relations import Cells, by_type, display_names, distinct, edges_of, flag_cells, numbered
from cmf.sources.tables.build.texts import owners_of_texts, text_of
from cmf.sources.tables.cells import column_of
from cmf.sources.tables.column import VALUES, Column
from cmf.sources.tables.describing import owner_of
from cmf.sources.tables.lists import Items, items_of
from cmf.sources.tables.naming import CATEGORIES, RESERVED, WORDS
from cmf.sources.tables.profile import given_name_first, is_code, length
from cmf.sources.tables.table import Table

_LITERAL = r"""^['"].*['"](@[A-Za-z-]+|\^\^.+)$"""  # RDF and KGTK write a text as 'Alder'@en.
_FEW_WEIGHTS = 20  # So few say little of their scale.
_EDGES = (Role.LINK, Role.CATEGORY, Role.FEATURE)


def _taken(column: Column, rows: np.ndarray | slice) -> Column:
    return column if isinstance(rows, slice) else column.take(rows)


def _as_ids(table: Table, column: Column, values: Column) -> Column:
    """Return a column of links as ids. A link in a list of things may call a row by its name, or by a further id."""
    key, target = table.having(Role.ENTITY)[0], column.refers_to
    if not target or target is key:
        return values
    row_of = np.zeros(len(target.values), int)
    row_of[target.codes[::-1]] = np.arange(len(table))[::-1]
    found = np.where(values.empty_values, -1, values.codes_in(target.values))
    return respelled(values, pc.if_else(found >= 0, key.values.take(key.codes[row_of[found]]), values.values))


def _items(table: Table, column: Column) -> Items:
    items = items_of(column)
    if column.role is Role.LINK and table.having(Role.TYPE):
        is_literal = pc.match_substring_regex(items.column.values, _LITERAL).to_numpy(zero_copy_only=False)
        items.column, table.left_out["triples whose object is a literal"] = without(items.column, is_literal)
    if column.role is Role.LINK:
        return Items(_as_ids(table, column, items.column), items.rows)
    values, blanks = without_placeholders(items.column) if table.keeps_columns else (items.column, 0)
    table.left_out[f"placeholders in '{column.label}'"] = blanks
    return Items(values, items.rows)


class _Builder:
    def __init__(self, tables: list[Table], is_addition: bool) -> None:
        """Gather the tables and their entities.

        In a list of things no cell makes an entity, unless the rows are an addition and may refer to older ones.
        """
        self.tables = [table for table in tables if table.having(Role.ENTITY)]
        self.further = [table for table in tables if not table.having(Role.ENTITY)]
        self.loose = [] if is_addition else unspoken_for(tables)  # An addition's codes are known by the old labels.
        self.items = {c: _items(table, c) for table in self.tables for c in table.having(*_EDGES, Role.ALIAS)}
        id_columns = [column for table in self.tables for column in table.having(Role.ENTITY, Role.LINK)]
        id_columns = [column for column in id_columns if is_addition or not column.refers_to]
        self.ids = distinct([self.items[c].column if c in self.items else c for c in id_columns])
        self.cells: dict[str, list[Cells]] = defaultdict(list)
        self.graphs: set[str] = set()
        self.vectors: dict[str, np.ndarray] = {}
        self.texts: dict[str, list[tuple[np.ndarray, Column]]] = defaultdict(list)
        self.attributes: dict[str, Attribute] = {}
        self.left_out: Counter[str] = Counter()
        self.names: dict[int, str] = {}
        self.summaries: dict[int, str] = {}
        self.aliases: set[tuple[str, int, str]] = set()

    def _entities(self, table: Table) -> np.ndarray:
        """Return the entity of each row, or -1. Of several columns, a row takes the first that it fills."""
        first, *others = table.having(Role.ENTITY)
        entities = numbered(first, self.ids)
        for column in others:
            if (column.filled() & (entities >= 0)).any():
                raise CmfError(
                    f"'{table.file}': '{first.label}' and '{column.label}' cannot both be the entity of a row. "
                    "Make one a link or a feature."
                )
            entities = np.maximum(entities, numbered(column, self.ids))
        return entities

    def _weights(self, table: Table) -> np.ndarray | None:
        columns = table.having(Role.WEIGHT)
        if not columns:
            return None
        if len(columns) > 1:
            raise CmfError(f"'{table.file}': '{columns[0].label}' and '{columns[1].label}' cannot both be the weight.")
        numbers = table.numbers(columns[0], "weight")
        positive = numbers > 0
        numbers = numbers.astype(np.float32)
        numbers[positive & (numbers < SMALLEST_WEIGHT)] = SMALLEST_WEIGHT
        weights = numbers[columns[0].codes]
        blank = np.isnan(weights)
        if blank.any():
            known = weights[weights > 0]
            usual = np.median(known) if len(known) > _FEW_WEIGHTS and known.max() < 1 else 1  # 1 would top them all.
            table.notes.append(f"{blank.sum():,} rows have no weight, and count as {usual:.3g}.")
            weights[blank] = usual
        table.left_out["rows with a weight of zero"] = int((weights == 0).sum())
        table.left_out["rows with a negative weight"] = int((weights < 0).sum())
        return weights

    def _add_cells(self, table: Table, column: Column, entities: np.ndarray, weights: np.ndarray | None) -> None:
        items = self.items[column]
        is_main_link = table.having(Role.LINK)[:1] == [column]
        types = next(iter(table.having(Role.TYPE)), None) if is_main_link else None
        rows = entities[items.rows]
        whole = (rows >= 0) & items.column.filled()
        if column.refers_to:
            is_known = numbered(items.column, self.ids) >= 0
            table.left_out[f"values of '{column.label}' that name no row"] = int((whole & ~is_known).sum())
            whole &= is_known
        key = table.having(Role.ENTITY)[0]
        if weights is not None and len(table.having(*_EDGES)) > 1 and not key.unique and key.determines(column) > 0.9:
            weights = None  # The column is the entity's own, and is only repeated in each of its weighted rows.
        if weights is not None:
            weights = weights[items.rows]
            whole &= weights > 0
        kept = slice(None) if whole.all() else whole
        types = types and _taken(_taken(types, items.rows), kept)
        cells = Cells(rows[kept], _taken(items.column, kept), None if weights is None else weights[kept], types)
        parts = [cells]
        if column.role is Role.LINK:
            self.graphs.add(column.relation)
            if (undirected := undirected_rows(table)[items.rows][kept]).any():
                table.notes.append(f"{undirected.sum():,} links have no direction, and are stored both ways.")
                parts = both_ways(cells, undirected, self.ids)
        self.cells[column.relation] += parts

    def _add_vectors(self, table: Table, entities: np.ndarray) -> None:
        by_relation = defaultdict(list)
        for column in table.having(Role.VECTOR):
            by_relation[column.relation].append(column)
        for name, columns in by_relation.items():
            block = block_of(table, columns)
            numbers = np.nan_to_num(block.numbers, posinf=np.inf, neginf=-np.inf)
            if block.is_sparse:
                self.cells[name].append(flag_cells(entities, numbers, block.headings))
                continue
            missing = np.isnan(block.numbers)
            partial = missing.any(axis=1) & ~missing.all(axis=1)
            table.left_out["vectors that lack some numbers"] += int(partial.sum())
            vectors = self.vectors.setdefault(name, np.zeros((len(self.ids), numbers.shape[1]), np.float32))
            if vectors.shape[1] != numbers.shape[1]:
                raise CmfError(f"The vectors of '{table.file}' are not as long as the others of '{name}'.")
            rows = np.flatnonzero((entities >= 0) & ~missing.any(axis=1))
            firsts = rows[np.unique(entities[rows], return_index=True)[1]]
            table.left_out["further vectors of one entity"] += len(rows) - len(firsts)
            vectors[entities[firsts]] = numbers[firsts]

    def _add_names(self, table: Table, entities: np.ndarray) -> None:
        by_owner = defaultdict(list)
        for column in given_name_first(table.having(Role.NAME)):
            by_owner[owner_of(table, column)].append(column)
        for owner, columns in by_owner.items():
            owners = entities if owner.role is Role.ENTITY else numbered(owner, self.ids)
            _keep_first(self.names, owners, columns)

    def _add_aliases(self, items: Items, entities: np.ndarray) -> None:
        pairs = zip(items.column.cells(), entities[items.rows].tolist(), strict=True)
        self.aliases.update((alias, entity, "alias") for alias, entity in pairs if alias and entity >= 0)

    def _add_attributes(self, table: Table, entities: np.ndarray) -> None:
        for heading, attribute in attributes_of(table, entities, len(self.ids)).items():
            earlier = self.attributes.get(heading)
            if earlier and (both := merged(earlier, attribute)):
                attribute = both
            elif earlier or heading in ("id", "name"):
                heading = f"{heading} ({table.name})" if earlier else f"{heading} (column)"
            self.attributes[heading] = attribute

    def add(self, table: Table) -> None:
        entities, weights = self._entities(table), self._weights(table)
        for column in table.having(*_EDGES):
            self._add_cells(table, column, entities, weights)
        for column in table.having(Role.ALIAS):
            self._add_aliases(self.items[column], entities)
        self._add_vectors(table, entities)
        self._add_names(table, entities)
        for column in table.having(Role.TEXT):
            owners, blanks = owners_of_texts(column, entities, table.keeps_columns)
            table.left_out[f"placeholders in '{column.label}'"] = blanks
            self.texts[column.relation].append((owners, column))
        self._add_attributes(table, entities)
        _keep_first(self.summaries, entities, table.having(Role.SUMMARY))
        table.left_out["rows that name no entity"] = int((entities < 0).sum())
        if (values := table.having(*VALUES, Role.ATTRIBUTE)) and "lines" not in table.how and "format" not in table.how:
            filled = np.logical_or.reduce([column.filled() for column in values])
            table.left_out["rows that only name an entity (it is kept)"] = int(((entities >= 0) & ~filled).sum())

    def note_the_unlisted(self) -> None:
        """Say how many entities the one table of named things lacks, such as products that are no longer sold."""
        listings = [table for table in self.tables if table.lists_things and table.having(Role.NAME)]
        if len(listings) == 1 and (unlisted := len(self.ids) - listings[0].having(Role.ENTITY)[0].distinct) > 0:
            listings[0].notes.append(f"Entities that only other tables have go by their ids: {unlisted:,}.")

    def _follow_look_ups(self) -> dict[str, Table]:
        """Add the cells that look-up tables lead on to, and return the table that describes each relation's codes."""
        found = {}
        waiting = [name for name in self.cells if name not in self.graphs]
        for name in waiting:  # It grows as further codes are reached.
            role = Role.CATEGORY if name == CATEGORIES else Role.FEATURE
            if look_up := look_up_for(self.further, role, [part.column for part in self.cells[name]], self.loose):
                found[name] = look_up
                for relation, cells in list(led_on(look_up, self.cells[name])):
                    waiting += [relation] * (relation not in self.cells)
                    self.cells[relation].append(cells)
        return found

    def _labels(self, name: str, parts: list[Cells], look_up: Table | None) -> Edges:
        columns = [part.column for part in parts]
        trees = [table for table in self.further if table.having(Role.PARENT) and name == CATEGORIES]
        children = [column for table in trees for column in table.having(Role.CATEGORY)[:1]]
        parents = [column for table in trees for column in table.having(Role.PARENT)[:1]]
        spelled, variants = in_one_spelling(columns + children + parents)
        self.left_out[f"spellings in '{name}' that differ in case or spacing (the commonest stands for them)"] = (
            variants
        )
        parts = [replace(part, column=column) for part, column in zip(parts, spelled, strict=False)]
        children, parents = spelled[len(parts) :][: len(children)], spelled[len(parts) + len(children) :]
        labels = distinct(spelled)
        edges = edges_of(parts, labels)
        edges.labels = codes = labels.to_pylist()
        if look_up and (names := names_in(look_up)):
            edges.ids, edges.labels = codes, display_names(codes, [names.get(code, "") for code in codes])
            if look_up.stem not in ("id", "name") and (attribute := as_attribute(edges, len(self.ids))):
                self.attributes.setdefault(look_up.stem, attribute)
        if children:
            below, above = (np.concatenate([numbered(c, labels) for c in side]) for side in (children, parents))
            whole = (below >= 0) & (above >= 0)
            trees[0].left_out["rows with an empty cell"] = int((~whole).sum())
            edges.parents = Edges(below[whole], above[whole])
        return with_paths(edges)

    def relations(self) -> dict[str, Source]:
        relations: dict[str, Source] = {}
        look_ups = self._follow_look_ups()
        for name in sorted(self.cells, key=lambda name: (name != "links", name != CATEGORIES)):
            parts = self.cells[name]
            if name not in self.graphs:
                relations[name] = self._labels(name, parts, look_ups.get(name))
                continue
            relations[name] = edges = edges_of(parts, self.ids)
            types = [part.types for part in parts if part.types]
            type_names = names_in(look_up_for(self.further, Role.TYPE, types, loose=self.further)) if types else {}
            for kind, typed in by_type(edges, parts, type_names):
                kind = kind.replace(",", " ")
                while kind in relations or kind in self.cells or kind in {*RESERVED, *self.vectors, *self.texts}:
                    kind += " (type)"
                relations[kind] = typed
        for name in sorted(self.texts, key=lambda name: name != WORDS):
            relations[name] = text_of(len(self.ids), self.texts[name])
        return relations | {name: Dense(vectors) for name, vectors in self.vectors.items()}


def _keep_first(found: dict[int, str], entities: np.ndarray, columns: list[Column]) -> None:
    """Note in `found` the first value that each entity is given. Several columns are the parts of one value."""
    if not columns:
        return
    rows = np.flatnonzero((entities >= 0) & np.logical_or.reduce([column.filled() for column in columns]))
    rows = rows[np.unique(entities[rows], return_index=True)[1]]
    for entity, *parts in zip(entities[rows].tolist(), *(column.cells(rows, 1000) for column in columns), strict=True):
        found.setdefault(entity, " ".join(filter(None, parts)))


def _names_are_words(tables: list[Table]) -> bool:
    """Tell whether the entities' names are words.

    The names in a list of things say something. Those at the ends of an edge list may be mere codes.
    """
    listed = [table for table in tables if table.lists_things]
    named = [column for table in listed for column in table.having(Role.NAME) or table.having(Role.ENTITY)]
    return any(not is_code(column) and (column.role is Role.NAME or length(column) > 1) for column in named)


def build(tables: list[Table], source: str, is_addition: bool = False) -> Draft:
    builder = _Builder(tables, is_addition)
    for table in builder.tables:
        builder.add(table)
    if len(builder.tables) > 1 and not is_addition:
        builder.note_the_unlisted()
    ids = builder.ids.to_pylist()
    draft = Draft(source, ids, builder.relations(), attributes=builder.attributes)
    given = ids
    if builder.names:
        given = [builder.names.get(entity, "") for entity in range(len(ids))]
        draft.ids, draft.names = ids, display_names(ids, given)
        shortened = (entity for entity, name in enumerate(draft.names) if name not in (ids[entity], given[entity]))
        draft.aliases = [(given[entity], entity, "alias") for entity in shortened if given[entity]]
    draft.aliases += sorted(builder.aliases)
    if _names_are_words(tables):
        draft.relations[NAMES] = text_of(len(ids), [(np.arange(len(ids)), column_of(given))])
    if builder.summaries:
        draft.summaries = [summarize(builder.summaries.get(entity, "")) for entity in range(len(ids))]
    every = [part for table in tables for part in (*table.parts, table)]
    counts = {f"{what} in {table.file}": count for table in every for what, count in table.left_out.items()}
    draft.left_out = Counter(counts) + builder.left_out
    return draft
