"""This fits any model, and records how it was made."""

import sys
import time
from pathlib import Path
from typing import Any

from cmf.corpus.stored import StoredCorpus
from cmf.matrices.compiling import on_compile
from cmf.models import placement
from cmf.models.fitting import Fitting
from cmf.models.registry import MODELS
from cmf.models.settings import Settings
from cmf.storage.cache import Cache
from cmf.storage.manifests import write_manifest
from cmf.storage.pool import Pool
from cmf.version import __version__

COMPILING = "Compiling kernels; this happens only once."


def fit(
    corpus: StoredCorpus,
    settings: Settings,
    folder: Path,
    cache: Cache,
    pool: Pool,
    earlier_notes: int = 0,
    **facts: Any,
) -> None:
    """Fit a model, and write its arrays and its manifest into `folder`.

    The manifest records the progress's notes, except for the first `earlier_notes`, which came before this run.
    """
    model = MODELS[settings.model]
    progress = pool.progress
    fitting: Fitting = Fitting(corpus, settings, model.recipe, folder, cache, pool)
    started = time.perf_counter()
    with on_compile(lambda: progress.note(COMPILING, passing=True)):
        model.code().fit(fitting)
        if model.has_vectors:
            progress.begin("Learning to place new rows")
            placement.fit(fitting.relations, settings, fitting.recipe, folder)
    libraries: dict[str, str] = {
        name: sys.modules[name].__version__ for name in ("numpy", "numba", "gensim") if name in sys.modules
    }
    write_manifest(
        folder,
        corpus=corpus.name,
        corpus_hash=corpus.hash,
        settings=settings.model_dump(exclude_none=True),
        recipe=model.recipe.as_record(),
        notes=progress.lasting_notes(earlier_notes),
        # The time of reused work is added, as if nothing were cached.
        seconds=time.perf_counter() - started + sum(cache.reused.values()),
        stage_seconds=progress.seconds(),
        threads=pool.threads,
        versions={"cmf": __version__, **libraries},
        **fitting.facts | facts,
    )
    fitting.checkpoints.clear()
