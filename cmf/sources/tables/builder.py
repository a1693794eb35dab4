"""The one builder: tables whose columns have roles become a draft of a corpus."""

from collections import Counter, defaultdict

import numpy as np

from cmf.corpus.draft import SMALLEST_WEIGHT, Dense, Draft, Edges, Source, summarize
from cmf.errors import CmfError
from cmf.sources.tables.attributes import owner_of
from cmf.sources.tables.blocks import block_of
from cmf.sources.tables.column import VALUES, Column, Role
from cmf.sources.tables.directions import both_ways, undirected_rows
from cmf.sources.tables.lists import Items, items_of
from cmf.sources.tables.naming import CATEGORIES, RESERVED, WORDS
from cmf.sources.tables.relations import Cells, by_type, display_names, distinct, edges_of, flag_cells, numbered
from cmf.sources.tables.table import Table
from cmf.sources.tables.texts import text_of

_EDGES = (Role.LINK, Role.CATEGORY, Role.FEATURE)


def _taken(column: Column, rows: np.ndarray | slice) -> Column:
    return column if isinstance(rows, slice) else column.take(rows)


class _Builder:
    def __init__(self, tables: list[Table]) -> None:
        self.tables = [table for table in tables if table.having(Role.ENTITY)]
        self.further = [table for table in tables if not table.having(Role.ENTITY)]
        self.items = {column: items_of(column) for table in self.tables for column in table.having(*_EDGES, Role.ALIAS)}
        id_columns = [column for table in self.tables for column in table.having(Role.ENTITY, Role.LINK)]
        self.ids = distinct([self.items[c].column if c in self.items else c for c in id_columns])
        self.cells: dict[str, list[Cells]] = defaultdict(list)
        self.graphs: set[str] = set()
        self.vectors: dict[str, np.ndarray] = {}
        self.texts: list[tuple[np.ndarray, Column]] = []
        self.names: dict[int, str] = {}
        self.summaries: dict[int, str] = {}
        self.aliases: set[tuple[str, int, str]] = set()

    def _entities(self, table: Table) -> np.ndarray:
        """Of each row, or -1. Of several columns, a row takes the first that it fills."""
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
            table.notes.append(f"{blank.sum():,} rows have no weight, and count as 1.")
            weights[blank] = 1
        table.left_out["rows with a weight of zero"] = int((weights == 0).sum())
        table.left_out["rows with a negative weight"] = int((weights < 0).sum())
        return weights

    def _add_cells(self, table: Table, column: Column, entities: np.ndarray, weights: np.ndarray | None) -> None:
        items = self.items[column]
        is_main_link = table.having(Role.LINK)[:1] == [column]
        types = next(iter(table.having(Role.TYPE)), None) if is_main_link else None
        rows = entities[items.rows]
        whole = (rows >= 0) & items.column.filled()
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
        for column in table.having(Role.NAME):
            by_owner[owner_of(table, column)].append(column)
        for owner, columns in by_owner.items():
            owners = entities if owner.role is Role.ENTITY else numbered(owner, self.ids)
            _keep_first(self.names, owners, columns)

    def _add_aliases(self, items: Items, entities: np.ndarray) -> None:
        pairs = zip(items.column.cells(), entities[items.rows].tolist(), strict=True)
        self.aliases.update((alias, entity, "alias") for alias, entity in pairs if alias and entity >= 0)

    def add(self, table: Table) -> None:
        entities, weights = self._entities(table), self._weights(table)
        for column in table.having(*_EDGES):
            self._add_cells(table, column, entities, weights)
        for column in table.having(Role.ALIAS):
            self._add_aliases(self.items[column], entities)
        self._add_vectors(table, entities)
        self._add_names(table, entities)
        self.texts += [(entities, column) for column in table.having(Role.TEXT)]
        _keep_first(self.summaries, entities, table.having(Role.SUMMARY))
        table.left_out["rows that name no entity"] = int((entities < 0).sum())
        if (values := table.having(*VALUES)) and "lines" not in table.how and "format" not in table.how:
            filled = np.logical_or.reduce([column.filled() for column in values])
            table.left_out["rows with nothing beside the entity"] = int(((entities >= 0) & ~filled).sum())

    def _look_up(self, role: Role, columns: list[Column]) -> dict[str, str]:
        """The names that a further table gives to the codes in these columns."""
        tables = [table for table in self.further if table.having(role) and table.having(Role.NAME)]

        def fit(table: Table) -> tuple[bool, float]:
            key = table.having(role)[0]
            nouns = key.nouns | table.words | {word.removesuffix("s") for word in table.words}
            return any(nouns & column.nouns for column in columns), max(column.likeness(key) for column in columns)

        for table in sorted(tables, key=fit, reverse=True):
            key, name = table.having(role)[0], table.having(Role.NAME)[0]
            named_alike = fit(table)[0] or not any(column.nouns for column in columns) or key.given
            if named_alike and max(column.within(key) for column in columns) > 0.5:
                return dict(zip(key.cells(), name.cells(), strict=True))
        return {}

    def _labels(self, name: str, parts: list[Cells]) -> Edges:
        columns = [part.column for part in parts]
        trees = [table for table in self.further if table.having(Role.PARENT) and name == CATEGORIES]
        children = [column for table in trees for column in table.having(Role.CATEGORY)[:1]]
        parents = [column for table in trees for column in table.having(Role.PARENT)[:1]]
        labels = distinct(columns + children + parents)
        edges = edges_of(parts, labels)
        names = self._look_up(Role.CATEGORY if name == CATEGORIES else Role.FEATURE, columns)
        codes = labels.to_pylist()
        edges.labels = display_names(codes, [names.get(code, "") for code in codes]) if names else codes
        if children:
            below, above = (np.concatenate([numbered(c, labels) for c in side]) for side in (children, parents))
            whole = (below >= 0) & (above >= 0)
            trees[0].left_out["rows with an empty cell"] = int((~whole).sum())
            edges.parents = Edges(below[whole], above[whole])
        return edges

    def relations(self) -> dict[str, Source]:
        relations: dict[str, Source] = {}
        for name in sorted(self.cells, key=lambda name: (name != "links", name != CATEGORIES)):
            parts = self.cells[name]
            if name not in self.graphs:
                relations[name] = self._labels(name, parts)
                continue
            relations[name] = edges = edges_of(parts, self.ids)
            types = [part.types for part in parts if part.types]
            for kind, typed in by_type(edges, parts, self._look_up(Role.TYPE, types)) if types else ():
                kind = kind.replace(",", " ")
                while kind in relations or kind in self.cells or kind in RESERVED or kind in self.vectors:
                    kind += " (type)"
                relations[kind] = typed
        if self.texts:
            relations[WORDS] = text_of(len(self.ids), self.texts)
        return relations | {name: Dense(vectors) for name, vectors in self.vectors.items()}


def _keep_first(found: dict[int, str], entities: np.ndarray, columns: list[Column]) -> None:
    """An entity keeps the first that it is given. Several columns are the parts of one."""
    if not columns:
        return
    rows = np.flatnonzero((entities >= 0) & np.logical_or.reduce([column.filled() for column in columns]))
    rows = rows[np.unique(entities[rows], return_index=True)[1]]
    for entity, *parts in zip(entities[rows].tolist(), *(column.cells(rows, 1000) for column in columns), strict=True):
        found.setdefault(entity, " ".join(filter(None, parts)))


def build(tables: list[Table], source: str) -> Draft:
    builder = _Builder(tables)
    for table in builder.tables:
        builder.add(table)
    ids = builder.ids.to_pylist()
    draft = Draft(source, ids, builder.relations())
    if builder.names:
        given = [builder.names.get(entity, "") for entity in range(len(ids))]
        draft.ids, draft.names = ids, display_names(ids, given)
        shortened = (entity for entity, name in enumerate(draft.names) if name not in (ids[entity], given[entity]))
        draft.aliases = [(given[entity], entity, "alias") for entity in shortened if given[entity]]
    draft.aliases += sorted(builder.aliases)
    if builder.summaries:
        draft.summaries = [summarize(builder.summaries.get(entity, "")) for entity in range(len(ids))]
    draft.left_out = Counter(
        {f"{what} in {table.file}": count for table in tables for what, count in table.left_out.items() if count}
    )
    return draft
