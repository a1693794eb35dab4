"""The centred run of the paper's model, made from the published one without fitting again."""

import shutil
from pathlib import Path

from cmf.models import placement
from cmf.models.centring import without_common_direction
from cmf.models.recipes import PaperRecipe
from cmf.models.space import stem_of
from cmf.run.deriving import finish
from cmf.run.stored import StoredRun
from cmf.storage.arrays import save_array


def centre(run: StoredRun, folder: Path) -> None:
    spaces = list(run.spaces.values())
    tables = without_common_direction([space.vectors for space in spaces])
    for space, table in zip(spaces, tables, strict=True):
        stem = stem_of(run.settings, space.relation)
        save_array(folder / f"{stem}.npy", table)
        if space.relation:
            shutil.copyfile(run.stored.path(f"{stem}.columns.npy"), folder / f"{stem}.columns.npy")
    placement.fit(run.fitted.relations, run.settings, PaperRecipe(), folder)
    finish(run, {}, folder, settings=run.manifest["settings"] | {"centre": True})
