"""New runs from a finished one, without training: with further entities, or turned onto another run's axes."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.errors import CmfError
from cmf.explore.run import Run
from cmf.models import joined, placement
from cmf.models.placement import Placer
from cmf.models.vectors import stem_of
from cmf.progress import Progress
from cmf.storage.arrays import array_writer, save_array
from cmf.storage.blocks import spans
from cmf.storage.manifests import write_manifest

MOVED = "moved.parquet"
FEWEST_SHARED = 2


def _finish(run: Run, placers: Mapping[str, Placer], folder: Path, **changes: object) -> None:
    """Whatever has not been written anew is copied."""
    for placer in placers.values():
        placement.save(placer, run.settings, folder)
    for name in run.manifest["files"]:
        if not (folder / name).exists() and name != MOVED:
            shutil.copyfile(run.stored.path(name), folder / name)
    write_manifest(folder, None, **run.stored.fields | changes)


def _on_larger_corpus(placer: Placer, relation: Relation, entities: np.ndarray) -> Placer:
    """A label or word that is new has no vector. An entity that is new does, once it is placed."""
    if relation.kind is not Kind.GRAPH:
        return replace(placer, relation=relation)
    old = len(placer.column_weights)
    weights = np.concatenate([placer.column_weights, placement.column_weights(relation, placer.weighting)[old:]])
    return replace(
        placer, relation=relation, columns=np.arange(len(entities)), column_weights=weights, column_vectors=entities
    )


def _extend_joined(run: Run, name: str, corpus: Corpus, folder: Path) -> Relation:
    """The encoder reads the new entities. A joined run has nothing for them."""
    old = joined.relation_of(name, run.stored.path).vectors()
    new = range(run.corpus.size, corpus.size)
    encoder = run.encoder if name == joined.ENCODER else None
    rows = encoder.of_entities(corpus, new) if encoder else np.zeros((len(new), old.shape[1]))
    save_array(folder / joined.file_of(name), np.concatenate([old, rows.astype(old.dtype)]))
    return joined.relation_of(name, folder.joinpath)


def check_extendable(run: Run) -> None:
    if not run.placers:
        raise CmfError(
            f"Run '{run.name}' holds vectors alone, so it has nothing to place new entities by. "
            "Train with --join on it, and extend that run."
        )


def _note_placed(corpus: Corpus, new: np.ndarray, is_placed: np.ndarray, progress: Progress) -> None:
    def some(entities: np.ndarray) -> str:
        return ", ".join(corpus.names[entity] for entity in entities[:5]) + ("…" if len(entities) > 5 else ".")

    progress.note(f"Placed {is_placed.sum():,} new entities: {some(new[is_placed])}")
    if len(unplaced := new[~is_placed]):
        progress.note(f"{len(unplaced):,} more have nothing that the run knows, and no vector: {some(unplaced)}")


def extend(run: Run, corpus: Corpus, folder: Path, sources: list[str], progress: Progress) -> None:
    """`corpus` is the run's with further entities at its end."""
    entities = np.zeros((corpus.size, run.vectors.shape[1]), np.float32)
    entities[: run.corpus.size] = run.vectors
    new = np.arange(run.corpus.size, corpus.size)
    relations = corpus.relations | {name: _extend_joined(run, name, corpus, folder) for name in run.settings.joined}
    placers = {name: _on_larger_corpus(placer, relations[name], entities) for name, placer in run.placers.items()}
    rows = {name: placer.own_rows(new) for name, placer in placers.items()}
    for _ in range(2):  # the second time, links between new entities count too
        entities[new] = placement.transform(placers, rows)
    if not entities[new].any():
        used = ", ".join(placers)
        raise CmfError(f"Run '{run.name}' knows nothing that a new entity has in {used}, so none can be placed.")
    save_array(folder / "entities.npy", entities)
    _note_placed(corpus, new, entities[new].any(axis=1), progress)
    parent = {"extends": run.name, "extends_created": run.manifest["created"], "sources": sources}
    _finish(run, placers, folder, corpus=corpus.name, corpus_hash=corpus.hash, notes=progress.lasting_notes(), **parent)


def shared_rows(corpus: Corpus, earlier: Run) -> tuple[np.ndarray, np.ndarray]:
    """Of the entities that have the same id in a corpus and in an earlier run, which has a vector for them."""
    theirs = earlier.corpus.rows_of(corpus)
    own = np.flatnonzero((theirs >= 0) & earlier.space().trained[theirs])
    if len(own) < FEWEST_SHARED:
        raise CmfError(f"Run '{earlier.name}' shares too few ids with corpus '{corpus.name}' to align with it.")
    return own, theirs[own]


def _turned(placer: Placer, rotation: np.ndarray) -> Placer:
    """Its column vectors turn with the space, so the lens first turns them back."""
    lens = placer.lens if placer.column_vectors is None else rotation.T @ placer.lens
    return replace(placer, lens=lens @ rotation)


def align(run: Run, earlier: Run, folder: Path, progress: Progress) -> None:
    """Orthogonal Procrustes: with new' old = U S V', R = U V' brings the shared entities closest. Cosines stay.

    If the earlier run has fewer dimensions, they are the first of the new run's.
    """
    own, theirs = shared_rows(run.corpus, earlier)
    new, old = run.vectors, earlier.vectors
    cross = np.zeros((new.shape[1], max(new.shape[1], old.shape[1])))
    for span in spans(len(own)):
        cross[:, : old.shape[1]] += new[own[span]].T @ old[theirs[span]]
    left, _, right = np.linalg.svd(cross, full_matrices=False)
    rotation = (left @ right).astype(np.float32)
    for space in run.spaces.values():
        path = folder / f"{stem_of(run.settings, space.relation)}.npy"
        with array_writer(path, np.float32, rotation.shape[1:]) as append:
            for span in spans(len(space.vectors)):
                append(space.vectors[span] @ rotation)
    placers = {name: _turned(placer, rotation) for name, placer in run.placers.items()}
    onto_old = rotation[:, : old.shape[1]]
    cosines = [np.einsum("ij,ij->i", new[own[span]] @ onto_old, old[theirs[span]]) for span in spans(len(own))]
    moved = pd.DataFrame({"id": run.ids, "name": run.names}).iloc[own].assign(cosine=np.concatenate(cosines))
    moved[run.space().trained[own]].sort_values("cosine", kind="stable").to_parquet(folder / MOVED, index=False)
    notes = []
    if new.shape[1] < old.shape[1]:
        notes.append(
            f"Its {new.shape[1]} dimensions were turned into the {old.shape[1]} of '{earlier.name}', "
            f"so each vector has {old.shape[1]} numbers. The cosines are unchanged."
        )
    elif new.shape[1] > old.shape[1]:
        notes.append(f"The first {old.shape[1]} of its {new.shape[1]} dimensions are those of '{earlier.name}'.")
    for note in notes:
        progress.note(note)
    parent = {"aligned_to": earlier.name, "aligned_to_created": earlier.manifest["created"]}
    _finish(run, placers, folder, notes=run.manifest["notes"] + notes, **parent)


def moved(run: Run) -> pd.DataFrame:
    """Each shared entity's cosine with its earlier self, the least first."""
    if not run.stored.has(MOVED):
        raise CmfError(f"Run '{run.name}' was not aligned with an earlier run when it was trained.")
    return pd.read_parquet(run.stored.path(MOVED))
