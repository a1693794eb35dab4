"""What a user can say about an import."""

from dataclasses import dataclass

from cmf.errors import CmfError


@dataclass(frozen=True)
class ImportOptions:
    max_entities: int | None = None
    allow_partial: bool = False
    keep_disambiguation: bool = False
    keep_maintenance: bool = False
    header: bool | None = None  # of tables; None works it out
    description: str = ""

    def __post_init__(self) -> None:
        if self.max_entities is not None and self.max_entities < 2:
            raise CmfError("--max-entities must be at least 2.")
