"""A run gains entities without training. The old vectors stay as they are."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.matrices.builder import Matrices
from cmf.matrices.label_words import with_stand_ins
from cmf.matrices.recipes import Weighting
from cmf.models import joined, placement
from cmf.models.cmf.exact import store_overlap
from cmf.models.placement import Placer
from cmf.models.settings import CmfSettings
from cmf.progress import Progress
from cmf.run.deriving import finish
from cmf.run.stored import StoredRun
from cmf.storage.arrays import save_array
from cmf.storage.cache import Cache
from cmf.storage.folders import new_folder
from cmf.storage.pool import Pool


def _on_larger_corpus(placer: Placer, relation: Relation, entities: np.ndarray) -> Placer:
    """Return a placer for the larger corpus.

    A label or word that is new has no vector. An entity that is new does, once it is placed.
    """
    if relation.kind is not Kind.GRAPH:
        return replace(placer, relation=relation)
    old = len(placer.column_weights)
    weights = np.concatenate([placer.column_weights, placement.column_weights(relation, placer.weighting)[old:]])
    return replace(
        placer, relation=relation, columns=np.arange(len(entities)), column_weights=weights, column_vectors=entities
    )


def _new_rows(placer: Placer, new: np.ndarray, language: str) -> placement.Rows:
    """Return the rows of the new entities. Where labels are likened by their words, known ones stand in for new."""
    rows = placer.own_rows(new)
    return with_stand_ins(rows, placer.relation, placer.columns, language) if placer.relation.takes_words else rows


def _extend_joined(run: StoredRun, name: str, corpus: StoredCorpus, folder: Path) -> Relation:
    """Store the joined vectors with rows for the new entities, and return their relation.

    The encoder reads the new entities. A joined run has nothing for them.
    """
    old = joined.relation_of(name, run.stored.path).vectors()
    new = range(run.corpus.size, corpus.size)
    encoder = run.encoder if name == joined.ENCODER else None
    rows = encoder.of_added(corpus, new, folder) if encoder else np.zeros((len(new), old.shape[1]))
    save_array(folder / joined.file_of(name), np.concatenate([old, rows.astype(old.dtype)]))
    return joined.relation_of(name, folder.joinpath)


def check_extendable(run: StoredRun) -> None:
    if not run.placers:
        raise CmfError(
            f"Run '{run.name}' holds vectors alone, so it has nothing to place new entities by. "
            "Train with --join on it, and extend that run."
        )


def _note_placed(corpus: StoredCorpus, new: np.ndarray, is_placed: np.ndarray, progress: Progress) -> None:
    def some(entities: np.ndarray) -> str:
        return ", ".join(corpus.names[entity] for entity in entities[:5]) + ("…" if len(entities) > 5 else ".")

    if not len(new):
        progress.note("The old entities have gained cells, which suggestions and the overlap use. Their vectors stay.")
        return
    progress.note(f"Placed {is_placed.sum():,} new entities: {some(new[is_placed])}")
    if len(unplaced := new[~is_placed]):
        progress.note(f"{len(unplaced):,} more have nothing that the run knows, and no vector: {some(unplaced)}")


def extend(run: StoredRun, corpus: StoredCorpus, folder: Path, sources: list[str], pool: Pool) -> None:
    """Store the run for a `corpus` that is its own with further entities at the end."""
    progress = pool.progress
    entities = np.zeros((corpus.size, run.vectors.shape[1]), np.float32)
    entities[: run.corpus.size] = run.vectors
    new = np.arange(run.corpus.size, corpus.size)
    learned = {name: one.as_learned(run.manifest.get("fields", {})) for name, one in corpus.relations.items()}
    relations = learned | {name: _extend_joined(run, name, corpus, folder) for name in run.settings.joined}
    placers = {name: _on_larger_corpus(placer, relations[name], entities) for name, placer in run.placers.items()}
    rows = {name: _new_rows(placer, new, corpus.language) for name, placer in placers.items() if len(new)}
    for _ in range(2 * bool(len(new))):  # the second time, links between new entities count too
        entities[new] = placement.transform(placers, rows)
    if len(new) and not entities[new].any():
        used = ", ".join(placers)
        raise CmfError(f"Run '{run.name}' knows nothing that a new entity has in {used}, so none can be placed.")
    save_array(folder / "entities.npy", entities)
    _note_placed(corpus, new, entities[new].any(axis=1), progress)
    parent = {"extends": run.name, "extends_created": run.manifest["created"], "sources": sources}
    parent["trained_entities"] = run.manifest.get("trained_entities", run.corpus.size)
    if run.overlap and isinstance(run.settings, CmfSettings):
        cache = Cache(new_folder(pool.scratch), pool.scratch)
        matrices = Matrices(corpus, cache, pool, Weighting.recorded(run.manifest))
        fields = [matrices.formed(learned[name]) for name in run.overlap.fields]
        weights = dict(zip(fields, run.overlap.weights.tolist(), strict=True))
        parent["overlap"] = store_overlap(matrices, weights, run.settings.top_cells, folder, run.overlap).record
    finish(run, placers, folder, corpus=corpus.name, corpus_hash=corpus.hash, notes=progress.lasting_notes(), **parent)
