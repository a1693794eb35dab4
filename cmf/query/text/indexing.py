"""Building the index of free text, from every field of a run's corpus."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy

from cmf.corpus import language
from cmf.corpus.finder import without_qualifier
from cmf.corpus.kinds import NAMES, Kind
from cmf.corpus.relation import Relation
from cmf.corpus.spelling import fold
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.tokens import MENTION, Tokens, is_a_letter, tokenize
from cmf.corpus.writing import write_columns
from cmf.matrices.weights import scale_rows, with_ancestors
from cmf.query.text.index import PARTS
from cmf.query.text.word_places import Lens, among_their_words
from cmf.run.stored import StoredRun
from cmf.sources.anonymous import are_anonymous, are_ids
from cmf.sources.tables.words import CHOOSER, ID, KNOWN, THING
from cmf.sources.tables.words import words_of as heading_words
from cmf.storage.arrays import offsets_of, save_array, stretches
from cmf.storage.blocks import spans
from cmf.storage.manifests import write_manifest

LENGTH_SHARE = 0.75  # This is BM25's b.
FULLNESS = 0.44  # An entity with e times as many different words is this much more prominent.
MOST_FIELDS = 50  # A whole number holds a bit for each, so any more are searched as one.
MOST_PLACED = 50_000  # The commonest stems have their places in the space stored.
_MOST_KINDS = 100
_SAME_NOUNS = [{"movie", "film"}, {"song", "track"}, {"product", "item"}]
_NO_WORDS = re.compile(rf"{MENTION}|['’][sS]\b")  # The s of "Men's" is not the size S.
_NO_PLURAL = re.compile("news|goods|arms|series|species|.*ics")
OPENING = 60  # A text's first words are kept in their order: this many, without the stop words.


@dataclass
class _Field:
    name: str
    words: list[str]
    cells: scipy.sparse.csr_array  # Its rows are entities or, if it has `holders`, phrases. Its columns are words.
    holders: scipy.sparse.csr_array | None = None  # phrase by entity


def _of_phrases(name: str, phrases: list[str], holders: scipy.sparse.sparray, code: str) -> _Field:
    tokens = tokenize([_NO_WORDS.sub(" ", phrase) for phrase in phrases], code, with_letters=True)
    cells = tokens.counts(len(tokens.words)).sign()
    return _Field(name, tokens.words, cells, scipy.sparse.csr_array(holders, dtype=np.float32))


def _owned(owners: np.ndarray, entities: int) -> scipy.sparse.csr_array:
    cells = np.ones(len(owners), np.float32), owners, np.arange(len(owners) + 1, dtype=np.int32)
    return scipy.sparse.csr_array(cells, shape=(len(owners), entities))


def _of_link_types(graph: Relation, corpus: StoredCorpus) -> _Field:
    """The type of a link is a label of both its ends."""
    heads, types, tails = graph.triples.T
    cells = np.ones(2 * len(types), np.float32), (np.tile(types, 2), np.concatenate([heads, tails]))
    holders = scipy.sparse.csr_array(cells, shape=(len(graph.types), corpus.size)).sign()
    return _of_phrases(graph.name, graph.types, holders, corpus.language)


def _of_columns(corpus: StoredCorpus) -> Iterator[_Field]:
    """These are the user's columns that no relation holds. Addresses and measurements are no words."""
    columns = [column for record in corpus.manifest["reading"] for column in record["columns"]]
    kept = {column["column"] for column in columns if column["role"] in ("attribute", "summary")}
    for name in (
        name for name, kind in corpus.attributes.items() if name in kept and kind in ("text", "list", "whole number")
    ):
        cells = corpus.attribute_table([name])[name].combine_chunks()
        texts = (
            pc.binary_join(cells, pa.scalar(" ", cells.type.value_type))
            if pa.types.is_list(cells.type)
            else cells.cast(pa.large_string())
        )
        is_year = pc.match_substring_regex(texts, "^(1[5-9]|20)[0-9]{2}$").true_count > 0.9 * (
            len(texts) - texts.null_count
        )
        if pc.starts_with(texts, "http").true_count < len(texts) / 10 and (
            is_year or not pa.types.is_integer(cells.type)
        ):
            tokens = tokenize([text.replace(MENTION, " ") for text in texts.fill_null("").to_pylist()], corpus.language)
            yield _Field(name, tokens.words, tokens.counts(len(tokens.words)))


def _are_searched(labels: Relation) -> bool:
    """Tell whether someone might type a relation's labels. A model such as RTX3060 is typed, and a user's id is not."""
    names = labels.label_column()
    if not are_ids(names):
        return True
    are_numbers = pc.all(pc.utf8_is_decimal(names.array)).as_py()
    return not (are_numbers or heading_words(labels.name) & (ID | CHOOSER)) and labels.columns < len(labels.lengths)


def fields_of(corpus: StoredCorpus, with_columns: bool) -> Iterator[_Field]:
    called = [*map(without_qualifier, corpus.names), *(alias for alias, _, _ in corpus.aliases)]
    owners = np.array([*range(corpus.size), *(entity for _, entity, _ in corpus.aliases)], np.int32)
    yield _of_phrases(NAMES, called, _owned(owners, corpus.size), corpus.language)
    for relation in corpus.relations.values():
        if relation.kind is Kind.TEXT:
            yield _Field(relation.name, relation.labels, relation.matrix.whole())
        elif relation.kind is Kind.LABELS and _are_searched(relation):
            has = relation.matrix.whole().sign()
            has = with_ancestors(has, relation.parents.whole().sign() / 2).minimum(1) if relation.parents else has
            yield _of_phrases(relation.name, relation.labels, has.T, corpus.language)
        elif relation.kind is Kind.GRAPH and relation.types:
            yield _of_link_types(relation, corpus)
    yield from _of_columns(corpus) if with_columns else ()


def _save(folder: Path, name: str, matrix: scipy.sparse.sparray) -> None:
    rows = scipy.sparse.csr_array(matrix)
    rows.sort_indices()
    for part in PARTS:
        save_array(folder / f"{name}.{part}.npy", getattr(rows, part))


def _save_places(folder: Path, uses: scipy.sparse.csr_array, vectors: np.ndarray) -> None:
    """A stem that few entities have says little, so its place is shortened."""
    lens, holding = Lens.of(vectors), np.diff(uses.indptr)
    common = np.sort(np.argsort(-holding, kind="stable")[:MOST_PLACED])
    trust = (holding[common] / (holding[common] + 1)).astype(np.float32)
    uses = uses[common]
    places = lens.places(uses, vectors) * trust[:, None]
    arrays = vars(lens) | {"common": common, "common_places": places}
    arrays["entity_places"] = among_their_words(vectors, uses, places)
    for name, array in arrays.items():
        save_array(folder / f"{name}.npy", array)


def _nothing(rows: int, columns: int) -> scipy.sparse.csr_array:
    return scipy.sparse.csr_array((rows, columns), dtype=np.float32)


def _by_stem(entities: int, of_fields: Callable[[slice], list[scipy.sparse.csr_array]]) -> scipy.sparse.csr_array:
    """Return the sum of the fields as a matrix of stem by entity. It is made in blocks, to spare memory."""
    return scipy.sparse.vstack([reduce(add, of_fields(span)) for span in spans(entities)], format="csr").T.tocsr()


def _uses(entities: int, fields: list[scipy.sparse.csr_array]) -> scipy.sparse.csr_array:
    """A stem's uses in an entity are summed over the fields, each divided by its length, as in BM25F."""
    lengths = np.stack([cells.sum(axis=1) for cells in fields])
    usual = lengths.sum(axis=1, keepdims=True) / np.maximum(np.count_nonzero(lengths, axis=1, keepdims=True), 1)
    factors = 1 / (1 - LENGTH_SHARE + LENGTH_SHARE * lengths / np.maximum(usual, 1e-9))

    def divided(span: slice) -> list[scipy.sparse.csr_array]:
        return [scale_rows(cells[span], factor[span]) for cells, factor in zip(fields, factors, strict=True)]

    return _by_stem(entities, divided)


def _save_fame(folder: Path, corpus: StoredCorpus, uses: scipy.sparse.csr_array) -> None:
    """Store how well known each entity is: by how many point to it or chose it, and by how much is written of it."""
    choosers = (labels.lengths for labels in corpus.relations.values() if are_anonymous(corpus, labels))
    pointing = np.log1p(np.asarray(corpus.prominence + sum(choosers), np.float32))
    written = np.log1p(np.bincount(uses.indices, minlength=corpus.size))
    fame = pointing / max(pointing.max(), np.log(100)) + FULLNESS * (written - written.mean())
    save_array(folder / "fame.npy", fame.astype(np.float32))


def _save_uses(folder: Path, run: StoredRun, fields: list[scipy.sparse.csr_array]) -> None:
    _save(folder, "uses", uses := _uses(run.corpus.size, fields))
    _save_fame(folder, run.corpus, uses)
    if run.has_vectors:
        _save_places(folder, uses, run.vectors)


def _save_fields_of_uses(folder: Path, fields: list[scipy.sparse.csr_array]) -> None:
    """Store a number for each use of a stem, with a bit for each field that has it."""
    bits = 2 ** np.arange(len(fields), dtype=np.min_scalar_type(2 ** len(fields) - 1))

    def marked(span: slice) -> list[scipy.sparse.csr_array]:
        return [cells[span].astype(bool) * bit for cells, bit in zip(fields, bits, strict=True)]

    save_array(folder / "places.npy", _by_stem(fields[0].shape[0], marked).data)


def _save_senses(folder: Path, corpus: StoredCorpus, stem_of: dict[str, int], stems: int) -> None:
    """Store which entities are minor senses, and the stems of those senses' qualifiers."""
    names = set(corpus.names)
    pairs = zip(corpus.names, map(without_qualifier, corpus.names), strict=True)
    qualifiers = [name[len(plain) :] if plain in names else "" for name, plain in pairs]
    save_array(folder / "is_minor.npy", np.array(list(map(bool, qualifiers))))
    words = tokenize([qualifier.replace(MENTION, " ") for qualifier in qualifiers], corpus.language)
    _save(folder, "qualifiers", words.in_vocabulary(stem_of).counts(stems).T)


def _save_callings(folder: Path, names: scipy.sparse.csr_array, holders: scipy.sparse.csr_array) -> None:
    """Store which entities each stem is a whole name of, both ways. `names` is name by stem."""
    alone = np.flatnonzero(np.diff(names.indptr) == 1)
    called = (names[alone].T @ holders[alone]).sign()
    _save(folder, "called", called)
    _save(folder, "calling", called.T)


def _openings(text: Relation, stems: np.ndarray) -> Iterator[np.ndarray]:
    """Yield blocks of entity by place. `stems` has each word's stem. A stop word and an empty place are -1."""
    ids, offsets = text.tokens()
    for span in spans(len(offsets) - 1):
        lengths = np.minimum(np.diff(offsets[span.start : span.stop + 1]), 3 * OPENING)
        words = ids[stretches(offsets[span], lengths)]
        kept = Tokens([], np.where(words < 0, -1, stems[words.clip(0)]), offsets_of(lengths))
        kept = kept.keep(kept.ids >= 0)
        places = kept.offsets[:-1, None] + np.arange(OPENING)
        yield np.append(kept.ids, -1)[np.where(places < kept.offsets[1:, None], places, -1)].astype(np.int32)


def _listed_in(record: dict[str, Any]) -> list[str]:
    """Return the noun of the plural that ends the name of a file of things: 'laptop' for laptops.csv."""
    is_of_things = not any(column["role"] in ("link", "weight") for column in record["columns"])
    nouns = re.findall(r"([a-z]{2,}[^\Wsui])s\.[\w.]+$", record["file"].casefold())
    return [noun for noun in nouns if is_of_things and noun not in KNOWN and not _NO_PLURAL.fullmatch(f"{noun}s")]


def _own_nouns(corpus: StoredCorpus) -> list[str]:
    """Return what a catalogue's file or headings call its entities. Where all are movies, "movies" tells none apart."""
    called = [
        text
        for record in corpus.manifest["reading"]
        for column in record["columns"]
        if column["role"] in ("entity", "name")
        for text in (record["file"], column["column"])
    ]
    nouns = {noun for text in called for noun in heading_words(text) & THING}
    nouns |= {noun for record in corpus.manifest["reading"] for noun in _listed_in(record) if NAMES in corpus.relations}
    nouns |= {other for group in _SAME_NOUNS if nouns & group for other in group}
    forms = {noun: [noun, f"{noun}s"] for noun in sorted(nouns)}
    kinds = [labels for labels in corpus.of_kind(Kind.LABELS) if nouns and labels.columns <= _MOST_KINDS]
    sorting = {label.casefold() for labels in kinds for label in labels.labels}  # "Book" may be one kind of several.
    return [form for own in forms.values() if sorting.isdisjoint(own) for form in own]


def build(run: StoredRun, folder: Path, with_columns: bool = True) -> None:
    """Write the index of a run into a folder."""
    corpus = run.corpus
    fields = [field for field in fields_of(corpus, with_columns) if field.cells.nnz]
    main = corpus.main(Kind.TEXT)
    code = corpus.language or language.likeliest_language(
        dict(zip(main.labels, main.sizes.tolist(), strict=True)) if main else {}
    )
    stops = set(language.stop_words(code))
    words = sorted({word for field in fields for word in field.words})
    stems, stem_of = np.unique(np.array(language.stems_of(words, code), object), return_inverse=True)
    number = dict(zip(words, stem_of.tolist(), strict=True))
    phrases, holders, sizes = [], [], []
    for field in fields:
        cells = field.cells @ _owned(np.array([number[word] for word in field.words], np.int32), len(stems))
        if field.holders is not None:
            phrases.append(cells.sign())
            holders.append(field.holders)
            sizes.append(
                field.cells @ np.array([not (word in stops or is_a_letter(word)) for word in field.words], np.float32)
            )
            cells = (field.holders.T @ cells).minimum(1).tocsr()
        # Its cells by word are let go, to spare memory. A csr_matrix takes the narrowest indices that will do.
        field.cells = scipy.sparse.csr_array(
            scipy.sparse.csr_matrix((cells.data, cells.indices, cells.indptr), cells.shape)
        )
    stemmed = [field.cells for field in fields] or [_nothing(corpus.size, len(stems))]
    titles = [field.name for field in fields]
    if len(fields) > MOST_FIELDS:
        stemmed[MOST_FIELDS - 1 :] = [reduce(add, stemmed[MOST_FIELDS - 1 :])]
        titles[MOST_FIELDS - 1 :] = ["other fields"]
    _save_uses(folder, run, stemmed)
    _save_fields_of_uses(folder, stemmed)
    _save_senses(folder, corpus, number, len(stems))
    if main:
        of_words = np.array([-1 if word in stops else number.get(word, -1) for word in main.labels])
        save_array(folder / "openings.npy", np.vstack(list(_openings(main, of_words))))
    graph = corpus.main(Kind.GRAPH)
    _save(folder, "links", corpus.both_ways(graph).sign() if graph else _nothing(corpus.size, corpus.size))
    name_phrases = len(sizes[0]) if fields and fields[0].name == NAMES and sizes else 0
    phrases, holders = phrases or [_nothing(0, len(stems))], holders or [_nothing(0, corpus.size)]
    _save_callings(folder, phrases[0][:name_phrases], holders[0][:name_phrases])
    _save(folder, "phrases", scipy.sparse.vstack(phrases).T)
    _save(folder, "holders", scipy.sparse.vstack(holders))
    save_array(folder / "sizes.npy", np.concatenate([np.zeros(0, np.float32), *sizes]))
    write_columns(folder / "stems.parquet", stem=stems)
    write_columns(folder / "words.parquet", word=sorted({*words, *fold("\n".join(words), code).split()}))
    nouns = _own_nouns(corpus)
    write_manifest(folder, fields=titles, language=code, stop_words=sorted(stops), own_nouns=nouns, names=name_phrases)
