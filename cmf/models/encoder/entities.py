"""An entity's row is w unit(name - mean name) + unit(description - mean description), at unit length."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cmf.corpus.stored import StoredCorpus
from cmf.models.encoder import files
from cmf.models.encoder.network import Network, network_of
from cmf.models.encoder.usage import recorded_usage
from cmf.models.interface import Fitted
from cmf.models.joined import ENCODER, file_of
from cmf.models.space import unit
from cmf.progress import Progress
from cmf.sources.anonymous import are_ids
from cmf.storage.arrays import load_array, save_array
from cmf.storage.blocks import spans
from cmf.storage.pool import usable_cores

CENTRES = "encoder.centres.npy"
DESCRIPTIONS = "encoder.descriptions.npy"  # A search compares with these, as they come from the network.


def texts_of(corpus: StoredCorpus, entities: Sequence[int]) -> list[str]:
    """Return each entity's name, followed by its description, which is "name: summary".

    A name without a letter is left out of both. So is a mere id, such as P0417, unless there is nothing else to read.
    """
    texts, has_ids = [], are_ids(corpus.name_column)
    for entity in entities:
        name, summary = corpus.names[entity].replace("_", " "), corpus.summaries[entity]
        name = name if any(map(str.isalpha, name)) and not (has_ids and summary) else ""
        texts += [name, ": ".join(filter(None, [name, summary]))]
    return texts


def in_pairs(network: Network, texts: list[str]) -> np.ndarray:
    return network.encode(texts).reshape(-1, 2, network.width)


def combined(pairs: np.ndarray, centres: np.ndarray, name_weight: float) -> np.ndarray:
    """Return each entity's unit row from its name's and its description's vectors, given as (entities, 2, width)."""
    present = pairs.any(axis=2, keepdims=True)
    centred = (pairs - centres) * present
    return unit(np.float32(name_weight) * unit(centred[:, 0]) + unit(centred[:, 1]))


class Encoder:
    """This is a finished run's encoder, for texts and entities that the run has not seen."""

    def __init__(self, fitted: Fitted) -> None:
        manifest = fitted.stored.manifest
        found = files.find(manifest["encoder"]["source"], Progress(), manifest["encoder"]["revision"])
        self.network = network_of(found, manifest["recipe"]["encoding"]["most_tokens"], usable_cores())
        self.network.usage = recorded_usage(found, manifest["encoder"])
        self.name_weight: float = manifest["encoder"].get("name_weight", 1)
        self.stored = fitted.stored
        self.centres = load_array(fitted.stored.path(CENTRES))

    def of_texts(self, texts: Sequence[str]) -> np.ndarray:
        """Return a unit row for each text, which stands for both a name and a description."""
        return combined(np.repeat(self.network.encode(texts)[:, None], 2, axis=1), self.centres, self.name_weight)

    def cosines_with(self, text: str) -> np.ndarray:
        """Return a text's cosine with each entity's description or, if the run stores none, with its row."""
        if self.stored.has(DESCRIPTIONS):
            rows, meaning = load_array(self.stored.path(DESCRIPTIONS)), self.network.encode([text])[0]
        else:
            rows, meaning = load_array(self.stored.path(file_of(ENCODER))), self.of_texts([text])[0]
        return np.concatenate([rows[span].astype(np.float32) @ meaning for span in spans(len(rows))])

    def of_added(self, corpus: StoredCorpus, added: Sequence[int], folder: Path) -> np.ndarray:
        """Return the rows of the entities that a larger corpus adds, and store all its descriptions in a folder."""
        pairs = in_pairs(self.network, texts_of(corpus, added))
        if self.stored.has(DESCRIPTIONS):
            old = load_array(self.stored.path(DESCRIPTIONS))
            save_array(folder / DESCRIPTIONS, np.concatenate([old, pairs[:, 1].astype(old.dtype)]))
        return combined(pairs, self.centres, self.name_weight)
