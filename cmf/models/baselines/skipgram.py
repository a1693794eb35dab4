"""`sgm` runs skip-gram on article text, in which each link adds a token for its entity beside its anchor."""

from collections.abc import Iterator

import numpy as np

from cmf.corpus.kinds import Kind
from cmf.corpus.phrases import Phrase, name_phrases, occurrences
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.models import vectors
from cmf.models.baselines import word2vec
from cmf.models.fitting import Fitting
from cmf.models.recipes import SkipGramRecipe
from cmf.models.settings import SkipGramSettings
from cmf.storage.arrays import offsets_of
from cmf.storage.blocks import spans


def _with_mentions(text: np.ndarray, entities: list[int], phrases: dict[int, list[Phrase]]) -> np.ndarray:
    """Return a text with an entity's token wherever the text names it. This serves where links have no place in it."""
    found = {(where.start, ~entity) for entity, where in occurrences(text.tolist(), entities, phrases)}
    return np.insert(text, *np.array(sorted(found)).T) if found else text


def sentences(corpus: StoredCorpus, words: Relation, seed: int) -> Iterator[list[np.ndarray]]:
    """Yield the articles block by block, each opened by its own entity's token. The token of entity e is ~e."""
    tokens, offsets = words.tokens()
    links = corpus.main(Kind.GRAPH)
    links_have_places = tokens.min(initial=0) < 0
    phrases = None if links_have_places else name_phrases(corpus, words, range(corpus.size))
    random = np.random.default_rng(seed)
    for span in spans(corpus.size):
        block, articles = links.matrix.block(span) if links else None, []
        for row in random.permutation(span.stop - span.start).tolist():
            entity = span.start + row
            text = tokens[offsets[entity] : offsets[entity + 1]]
            targets = block.indices[block.indptr[row] : block.indptr[row + 1]] if block is not None else text[:0]
            if phrases:
                text = _with_mentions(text, [entity, *targets.tolist()], phrases)
            if len(text):
                unplaced = np.setdiff1d(targets, ~text[text < 0])  # A link that the text never names follows the title.
                articles.append(np.concatenate([[~entity], ~unplaced, text]).astype(np.int32))
        yield articles


def fit(fitting: Fitting[SkipGramSettings, SkipGramRecipe]) -> None:
    corpus, settings, recipe = fitting.corpus, fitting.settings, fitting.recipe
    words = fitting.relations[0]
    tokens = len(words.tokens()[0])
    uses = sum((block.sum(axis=0) for block in words.matrix.blocks()), np.zeros(words.columns))
    common = uses >= (recipe.min_count if tokens > recipe.small_text else 1)

    def batches() -> Iterator[word2vec.Sentences]:
        for articles in filter(None, sentences(corpus, words, settings.seed)):
            text, offsets = np.concatenate(articles), offsets_of(np.array([len(article) for article in articles]))
            kept = (text < 0) | common[np.maximum(text, 0)]
            yield np.where(text < 0, ~text, text + corpus.size)[kept], offsets_of(kept)[offsets]

    epochs = settings.epochs or recipe.epochs_for(tokens)
    subsample = recipe.subsample_for(tokens) if settings.subsample is None else settings.subsample
    table = word2vec.train(fitting, batches(), corpus.size + words.columns, epochs, subsample)
    vectors.store(fitting, table[: corpus.size])
    vectors.store(fitting, table[corpus.size :][common], words, np.flatnonzero(common))
