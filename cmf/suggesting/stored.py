"""A fitted blend is stored with its run, in a folder of its own."""

from dataclasses import fields
from pathlib import Path

from cmf.errors import CmfError
from cmf.run.stored import StoredRun
from cmf.storage.arrays import load_array, save_array
from cmf.storage.checksums import fingerprint
from cmf.storage.manifests import Stored, write_manifest
from cmf.storage.pool import Pool
from cmf.suggesting.cells import Asked
from cmf.suggesting.evidence import Witnesses
from cmf.suggesting.factors import Factors
from cmf.suggesting.suggester import Rehearsal, Suggester

REVISION = 5  # Raise it when the evidence changes, so that blends are fitted again.


def place_of(run: StoredRun, asked: Asked) -> Path:
    return run.folder / f"suggestions-{fingerprint(REVISION, asked.relation_name, asked.type, asked.reverse)[:12]}"


def can_suggest(run: StoredRun) -> bool:
    return run.model == "cmf"


def check_can_suggest(run: StoredRun) -> None:
    if not can_suggest(run):
        raise CmfError(f"Run '{run.name}' is of {run.model}. Suggestions need a run of the default model, cmf.")


def fit(run: StoredRun, asked: Asked, folder: Path, pool: Pool) -> None:
    fitted = Rehearsal(run, asked, pool).suggester(asked)
    for name, factors in vars(fitted.witnesses.factors).items():
        save_array(folder / f"{name}.npy", factors)
    write_manifest(folder, relation=asked.name, reverse=asked.reverse, weights=fitted.weights)


def load(run: StoredRun, asked: Asked) -> Suggester:
    def read() -> Suggester:
        stored = Stored(place_of(run, asked))
        factors = Factors(*(load_array(stored.path(f"{field.name}.npy")) for field in fields(Factors)))
        return Suggester(Witnesses(run, asked, factors), stored.manifest["weights"])

    return run.memo.get(("suggester", place_of(run, asked).name), read)
