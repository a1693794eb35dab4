"""What a user can set of a map's layout, and where a map is stored."""

from pydantic import BaseModel, ConfigDict, Field

FOLDER = "map"  # It lies inside the run's.
POINTS = "points.parquet"


class MapSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    neighbors: int = Field(default=15, description="Few show the fine structure, and many the broad one.", ge=2, le=200)
    min_distance: float = Field(default=0.1, description="How tightly points may pack.", ge=0, le=1)
    seed: int = Field(default=0, description="Seed of the layout's random choices.", ge=0, le=2**32 - 1)
