"""This estimates the cost of a run before it starts. The rates were measured on two cores; see docs/speed.md."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import psutil

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import Relation
from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.models.joined import ENCODER
from cmf.models.recipes import PaperRecipe, SkipGramRecipe
from cmf.models.settings import (
    CmfSettings,
    DeepWalkSettings,
    LsaSettings,
    PaperSettings,
    Settings,
    SkipGramSettings,
    VectorSettings,
    flag,
)
from cmf.printable import size
from cmf.progress import duration
from cmf.storage.blocks import block_rows

BASE_BYTES = 300e6  # Python and the libraries take this much.
JOINED_WIDTH = 384  # The default encoder's vectors have this many dimensions.
# The rates below are per second and per thread.
STEPS = 3e6  # These steps are walked, indexed and counted, for each place in the window.
WEIGHED_CELLS = 2.5e6
PRODUCT_VALUES = 1.4e9  # cells x dimensions
DENSE_VALUES = 1.0e9  # rows x dimensions^2
ENCODED_ENTITIES = 200  # This holds for the default encoder, with a name and a short summary for each entity.
SGD_VALUES = 1.6e9
SKIPGRAM_VALUES = 5.5e8  # tokens x window x samples x dimensions


@dataclass(frozen=True)
class Estimate:
    seconds: float
    memory: float  # bytes
    disk: float

    def __add__(self, later: "Estimate") -> "Estimate":
        return Estimate(self.seconds + later.seconds, max(self.memory, later.memory), self.disk + later.disk)

    def __str__(self) -> str:
        return f"about {duration(self.seconds)}, {size(self.memory)} of memory and {size(self.disk)} of disk"


@dataclass(frozen=True)
class _Shape:
    entities: int
    dimensions: int
    relations: list[Relation]

    @property
    def cells(self) -> int:
        return sum(relation.cells for relation in self.relations)

    @property
    def columns(self) -> list[int]:
        """Return the number of columns that get a vector, for each relation."""
        return [one.used_columns if one.kind in (Kind.LABELS, Kind.TEXT) else 0 for one in self.relations]

    @property
    def stored(self) -> float:
        """Return the size of the stored vectors, in bytes."""
        return 4.0 * self.dimensions * (self.entities + sum(self.columns))


def _skip_gram(shape: _Shape, settings: SkipGramSettings | DeepWalkSettings, threads: int) -> Estimate:
    if isinstance(settings, DeepWalkSettings):
        tokens = (len(shape.relations) * shape.entities + sum(shape.columns)) * settings.walks * settings.walk_length
    else:
        tokens = len(shape.relations[0].tokens()[0])
    epochs = settings.epochs or SkipGramRecipe().epochs_for(tokens)
    work = tokens * epochs * settings.window * (settings.negative + 1) * shape.dimensions
    disk = shape.stored + 7 * tokens + 20 * shape.cells
    return Estimate(3 + work / SKIPGRAM_VALUES / threads, BASE_BYTES + 3.5 * shape.stored, disk)


def _factorization(shape: _Shape, settings: CmfSettings | PaperSettings, threads: int) -> Estimate:
    n, k, relations = shape.entities, shape.dimensions, len(shape.relations)
    steps_each = settings.walks * settings.walk_length
    window = min(settings.window, settings.walk_length - 1)
    steps = filled = 0.0
    for relation, width in zip(shape.relations, shape.columns, strict=True):
        if isinstance(settings, CmfSettings) and relation.kind is not Kind.GRAPH:
            filled += min(relation.cells, n * settings.top_cells)
            continue
        if (
            isinstance(settings, PaperSettings)
            and relation.kind is Kind.TEXT
            and filled
            and not settings.min_word_entities
        ):
            steps, filled = steps + 3 * n * steps_each, filled / (1 - PaperRecipe().word_share)
            continue
        # A pair that walks meet can be new at most once, and sparse graphs soon repeat themselves.
        walked = (n + width) * steps_each
        degree = 2 * relation.cells / (n + width)
        fresh = 0.03 if isinstance(settings, CmfSettings) else min(1, degree / 40) * (0.3 if width else 0.7)
        steps += walked
        filled += min(walked * window * fresh + 2 * relation.cells, 0.5 * n * (width or n))
    counting = threads * block_rows(n) * steps_each * 2 * window * 12.0 * bool(steps)
    work = steps * window / STEPS / 5 + (shape.cells + filled) / WEIGHED_CELLS
    if isinstance(settings, PaperSettings):
        tables = shape.stored + 4.0 * k * n * shape.columns.count(0)
        work += settings.epochs * filled * k / SGD_VALUES
        disk = shape.stored + 2 * tables + 8 * steps + 16 * filled + 20 * shape.cells
    else:
        # The last term is divided by 4, since that table is rounded to bytes.
        tables = 4.5 * k * (n * (relations + 1) + max(n, *shape.columns) / 4)
        work += settings.epochs * (2 * filled * k / PRODUCT_VALUES + relations * n * k * k / DENSE_VALUES / 10)
        links = sum(one.cells for one in shape.relations if one.kind is Kind.GRAPH)
        disk = shape.stored + 9.0 * k * n * relations + 8 * steps + 28 * filled + 8 * shape.cells + 56 * links
    return Estimate(2 + work / threads, BASE_BYTES + counting + tables + 36 * (3 * k) ** 2, disk)


def estimate(corpus: StoredCorpus, settings: Settings, threads: int) -> Estimate:
    cost = _of_relations(corpus, settings, threads)
    rows = 4.0 * JOINED_WIDTH * corpus.size * len(settings.joined)
    encoding = corpus.size / ENCODED_ENTITIES / threads if ENCODER in settings.joined else 0
    return Estimate(cost.seconds + encoding, cost.memory + rows, cost.disk + 2 * rows)


def _of_relations(corpus: StoredCorpus, settings: Settings, threads: int) -> Estimate:
    most = corpus.size if settings.relations else JOINED_WIDTH
    dimensions = min(settings.dimensions, most) if isinstance(settings, VectorSettings) else 0
    shape = _Shape(corpus.size, dimensions, [corpus.relations[name] for name in settings.relations])
    if isinstance(settings, SkipGramSettings | DeepWalkSettings):
        return _skip_gram(shape, settings, threads)
    if isinstance(settings, CmfSettings | PaperSettings):
        return _factorization(shape, settings, threads)
    # Any other model is taken to hold its relations both ways round, and its vectors twice.
    memory = BASE_BYTES + 2 * shape.stored + 40 * shape.cells
    products = settings.epochs * 2 * shape.cells * dimensions if isinstance(settings, LsaSettings) else 0
    seconds = 1 + shape.cells / WEIGHED_CELLS + products / PRODUCT_VALUES / threads
    return Estimate(seconds, memory, shape.stored + 8 * corpus.size)


def memory_at_hand() -> float:
    """Return the bytes of memory that are free or already ours, or fewer if a container or `ulimit` sets a limit."""
    limits = [float(psutil.virtual_memory().available) + psutil.Process().memory_info().rss]
    if (cgroup := Path("/sys/fs/cgroup/memory.max")).exists() and (text := cgroup.read_text().strip()).isdigit():
        limits.append(int(text))
    for name in ("RLIMIT_AS", "RLIMIT_DATA"):
        if hasattr(psutil, name) and (limit := psutil.Process().rlimit(getattr(psutil, name))[0]) > 0:
            limits.append(limit)
    return min(limits)


def _capped(settings: Settings, limits: dict[str, int]) -> Settings:
    lowered = {name: min(getattr(settings, name), top) for name, top in limits.items() if name in settings.tunable()}
    return settings.model_copy(update=lowered)


def check_fits(
    corpus: StoredCorpus, planned: list[Settings], threads: int, place: Path, local: bool = True
) -> Estimate:
    """Return the cost of some runs, made one after another.

    If they cannot fit in the memory or on the disk, raise an error that names settings that would.
    """
    memory, disk = memory_at_hand() if local else float("inf"), shutil.disk_usage(place).free

    def total(limits: dict[str, int]) -> Estimate:
        capped = [_capped(settings, limits) for settings in planned]
        return sum((estimate(corpus, settings, threads) for settings in capped), Estimate(0, 0, 0))

    def fits(cost: Estimate) -> bool:
        return cost.memory <= memory and cost.disk <= disk

    if fits(cost := total({})):
        return cost
    smaller = [
        {"dimensions": k} | more
        for k in (1024, 400, 200, 128, 100, 64, 32, 16)
        for more in ({}, {"walks": 10, "walk_length": 10})
    ]
    remedy = "Import the corpus with --max-entities, or use a larger machine."
    if fitting := next((limits for limits in smaller if fits(total(limits))), None):
        remedy = f"It would fit with {' '.join(f'{flag(name)} {value}' for name, value in fitting.items())}."
    if cost.disk > disk:
        remedy += " Or free some space, with `cmf clean` for one."
        raise CmfError(f"The disk is too full: this needs about {size(cost.disk)}, and {size(disk)} is free. {remedy}")
    raise CmfError(f"This needs about {size(cost.memory)} of memory, and {size(memory)} is free. {remedy}")
