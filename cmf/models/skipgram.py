"""`sgm`: skip-gram on article text, in which each link adds a token for its entity beside its anchor."""

from collections.abc import Iterator

import numpy as np

from cmf.corpus.corpus import Corpus
from cmf.corpus.tokens import MENTION, tokenize
from cmf.models import vectors, word2vec
from cmf.models.run import Fitting
from cmf.models.settings import Settings
from cmf.storage.arrays import offsets_of
from cmf.storage.blocks import spans

load = vectors.Vectors

TOKENS_TO_SEE = 50_000_000
MIN_COUNT = 5  # for words; an entity's token is never dropped


def epochs_for(tokens: int) -> int:
    return int(np.clip(np.ceil(TOKENS_TO_SEE / max(tokens, 1)), 5, 50))


def subsample_for(settings: Settings, tokens: int) -> float:
    """By default, thin out tokens seen over about 100 times, within the range that word2vec's authors advise."""
    return float(np.clip(100 / max(tokens, 1), 1e-5, 1e-3)) if settings.subsample is None else settings.subsample


def _phrases(corpus: Corpus) -> list[list[tuple[int, ...]]]:
    """Each entity's name and aliases as word numbers, less any qualifier in brackets."""
    number = {word: index for index, word in enumerate(corpus.relations["words"].labels)}
    called = [*zip(corpus.names, range(corpus.size), strict=True), *((alias, e) for alias, e, _ in corpus.aliases)]
    tokens = tokenize([name.split(" (")[0].replace(MENTION, " ") for name, _ in called], corpus.language)
    ids = np.array([number.get(word, -1) for word in tokens.words], np.int64)[tokens.ids].tolist()
    phrases: list[list[tuple[int, ...]]] = [[] for _ in range(corpus.size)]
    for (_, entity), start, stop in zip(called, tokens.offsets, tokens.offsets[1:], strict=False):
        if stop > start:
            phrases[entity].append(tuple(ids[start:stop]))
    return phrases


def _with_mentions(text: np.ndarray, entities: list[int], phrases: list[list[tuple[int, ...]]]) -> np.ndarray:
    """Where links have no place in the text, an entity's token goes wherever the text names it."""
    starting: dict[int, list[tuple[tuple[int, ...], int]]] = {}
    for entity in entities:
        for phrase in phrases[entity]:
            starting.setdefault(phrase[0], []).append((phrase, entity))
    words = text.tolist()
    found = {
        (place, ~entity)
        for place, word in enumerate(words)
        for phrase, entity in starting.get(word, ())
        if tuple(words[place : place + len(phrase)]) == phrase
    }
    return np.insert(text, *np.array(sorted(found)).T) if found else text


def sentences(corpus: Corpus, seed: int) -> Iterator[list[np.ndarray]]:
    """Each article, opened by its own entity's token. A link to entity e is ~e."""
    (tokens, offsets), links = corpus.relations["words"].tokens(), corpus.relations.get("links")
    phrases = None if tokens.min(initial=0) < 0 else _phrases(corpus)
    random = np.random.default_rng(seed)
    for span in spans(corpus.size):
        block, articles = links.matrix.block(span) if links else None, []
        for row in random.permutation(span.stop - span.start).tolist():
            entity = span.start + row
            text = tokens[offsets[entity] : offsets[entity + 1]]
            targets = block.indices[block.indptr[row] : block.indptr[row + 1]] if block is not None else text[:0]
            if phrases:
                text = _with_mentions(text, [entity, *targets.tolist()], phrases)
            else:  # links that are held out for testing leave the text too
                text = text[(text >= 0) | np.isin(~text, targets)]
            if len(text):
                unplaced = np.setdiff1d(targets, ~text[text < 0])  # a link that the text never names follows the title
                articles.append(np.concatenate([[~entity], ~unplaced, text]).astype(np.int32))
        yield articles


def fit(fitting: Fitting) -> None:
    corpus, (tokens, _) = fitting.corpus, fitting.corpus.relations["words"].tokens()
    words = corpus.relations["words"].matrix
    uses = sum((block.sum(axis=0) for block in words.blocks()), np.zeros(words.columns))
    common = uses >= (MIN_COUNT if len(tokens) > 10_000 else 1)

    def batches() -> Iterator[word2vec.Sentences]:
        for articles in filter(None, sentences(corpus, fitting.settings.seed)):
            text, offsets = np.concatenate(articles), offsets_of(np.array([len(article) for article in articles]))
            kept = (text < 0) | common[np.maximum(text, 0)]
            yield np.where(text < 0, ~text, text + corpus.size)[kept], offsets_of(kept)[offsets]

    epochs = fitting.settings.epochs or epochs_for(len(tokens))
    table = word2vec.train(
        fitting, batches(), corpus.size + words.columns, epochs, subsample_for(fitting.settings, len(tokens))
    )
    vectors.store(fitting, table[: corpus.size])
    vectors.store(fitting, table[corpus.size :][common], "words", np.flatnonzero(common))
