"""What a job can be asked to do, as plain data. worker.py says which function does each."""

import shlex
from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from cmf.corpus.kinds import ENTITY
from cmf.maps.settings import MapSettings
from cmf.sources.options import ImportOptions
from cmf.workspace.editions import BUILT_IN

Value = bool | int | float | str | None
Given = dict[str, Value | list[str]]  # a model's settings, as far as the user gave them


class Task(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
    queue: ClassVar[str] = "main"  # the tasks of one queue wait for each other

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def needs(self) -> list[tuple[str, str]]:
        """Return the kind and name of each stored thing that must stay until the task has ended."""
        return []

    @property
    def is_private(self) -> bool:
        """Tell whether the task names paths or addresses, which its messages may then repeat."""
        return bool(getattr(self, "scheduler", ""))


class Import(Task):
    kind: Literal["import"] = "import"
    name: str
    sources: list[str] = []
    uploaded: bool = False
    options: ImportOptions = ImportOptions()
    then_train: bool = False
    threads: int | None = None
    scheduler: str = ""

    @property
    def title(self) -> str:
        return f"Import {self.name}"

    @property
    def is_private(self) -> bool:
        return not self.uploaded


class Download(Task):
    queue = "network"
    kind: Literal["download"] = "download"
    source: str
    name: str | None = None
    max_entities: int | None = None
    contact: str = ""  # for Wikimedia; by default, CMF_CONTACT

    @property
    def title(self) -> str:
        return f"Download {self.source}"

    @property
    def is_private(self) -> bool:
        return True  # a mirror's address


class Train(Task):
    kind: Literal["train"] = "train"
    corpus: str = BUILT_IN
    model: str = "cmf"
    relations: str | list[str] | None = None
    settings: Given = {}
    name: str | None = None
    align: str | None = None  # an earlier run
    then_map: bool = False
    threads: int | None = None
    scheduler: str = ""

    @property
    def title(self) -> str:
        return f"Train {self.name or f'{self.model} on {self.corpus}'}"

    @property
    def needs(self) -> list[tuple[str, str]]:
        runs = [self.align, self.settings.get("join")]
        return [("corpus", self.corpus), *(("run", str(run).partition(":")[0]) for run in runs if run)]


class Compare(Task):
    kind: Literal["compare"] = "compare"
    corpus: str = BUILT_IN
    models: list[str] = []
    link_prediction: bool = False
    settings: dict[str, Value | list[Value]] = {}  # a list, or text with commas, is swept
    seeds: int = 1
    full: bool = False  # no short budgets for the slow models
    threads: int | None = None

    @property
    def title(self) -> str:
        return f"Compare models on {self.corpus}"

    @property
    def needs(self) -> list[tuple[str, str]]:
        return [("corpus", self.corpus)]


class Extend(Task):
    kind: Literal["extend"] = "extend"
    of_run: str
    name: str
    sources: list[str] = []
    uploaded: bool = False
    options: ImportOptions = ImportOptions()

    @property
    def title(self) -> str:
        return f"Extend {self.of_run} as {self.name}"

    @property
    def needs(self) -> list[tuple[str, str]]:
        return [("run", self.of_run)]

    @property
    def is_private(self) -> bool:
        return not self.uploaded


class Refresh(Task):
    kind: Literal["refresh"] = "refresh"
    of_run: str
    sources: list[str] = []  # By default, it reads those that the corpus records.

    @property
    def title(self) -> str:
        return f"Refresh {self.of_run}"

    @property
    def needs(self) -> list[tuple[str, str]]:
        return [("run", self.of_run)]

    @property
    def is_private(self) -> bool:
        return True


class AddVectors(Task):
    kind: Literal["vectors"] = "vectors"
    corpus: str
    name: str
    sources: list[str] = []
    uploaded: bool = False

    @property
    def title(self) -> str:
        return f"Add vectors as {self.name}"

    @property
    def needs(self) -> list[tuple[str, str]]:
        return [("corpus", self.corpus)]

    @property
    def is_private(self) -> bool:
        return not self.uploaded


class FindNeighbors(Task):
    kind: Literal["neighbors"] = "neighbors"
    of_run: str
    query_kind: str = ENTITY
    neighbor_kind: str = ENTITY
    count: int = 10
    categories: list[str] = []
    where: list[str] = []
    min_score: float | None = None
    exclude_linked: bool = False
    suffix: str = ".csv"

    @property
    def title(self) -> str:
        return f"Neighbours in {self.of_run}"

    @property
    def needs(self) -> list[tuple[str, str]]:
        return [("run", self.of_run)]

    def command(self) -> str:
        words = ["cmf", "neighbors", self.of_run, "--all", "--count", str(self.count)]
        for flag, kind in {"--query-kind": self.query_kind, "--kind": self.neighbor_kind}.items():
            if kind != ENTITY:
                words += [flag, kind]
        for category in self.categories:
            words += ["--category", category]
        for condition in self.where:
            words += ["--where", condition]
        if self.min_score is not None:
            words += ["--min-score", str(self.min_score)]
        if self.exclude_linked:
            words += ["--exclude-linked"]
        return shlex.join([*words, "--output", f"neighbours{self.suffix}"])


class FitSuggestions(Task):
    kind: Literal["suggestions"] = "suggestions"
    of_run: str
    relation: str
    reverse: bool = False
    doubt: bool = False

    @property
    def title(self) -> str:
        return f"{'Doubtful' if self.doubt else 'Suggested'} {self.relation} of {self.of_run}"

    @property
    def needs(self) -> list[tuple[str, str]]:
        return [("run", self.of_run)]


class HoldOut(Task):
    kind: Literal["hold-out"] = "hold-out"
    corpus: str
    relation: str
    test: str = ""  # This is the path of the user's own split.
    settings: Given = {}
    threads: int | None = None

    @property
    def title(self) -> str:
        return f"Score held-out {self.relation} of {self.corpus}"

    @property
    def needs(self) -> list[tuple[str, str]]:
        return [("corpus", self.corpus)]

    @property
    def is_private(self) -> bool:
        return bool(self.test)


class DrawMap(Task):
    queue = "map"  # so that a map never holds up training
    kind: Literal["map"] = "map"
    of_run: str
    settings: MapSettings = MapSettings()
    is_unasked: bool = False  # The app began it by itself, so it gives way when its run is renamed or deleted.

    @property
    def title(self) -> str:
        return f"Map of {self.of_run}"

    @property
    def needs(self) -> list[tuple[str, str]]:
        return [("run", self.of_run)]


ANY_TASK: TypeAdapter[Task] = TypeAdapter(
    Annotated[
        Import
        | Download
        | Train
        | Compare
        | Extend
        | Refresh
        | AddVectors
        | FindNeighbors
        | FitSuggestions
        | HoldOut
        | DrawMap,
        Field(discriminator="kind"),
    ]
)
