"""The command that makes a run's map."""

from typing import Annotated

import typer
from pydantic import ValidationError

from cmf.cli.place import workspace
from cmf.cli.running import run_job
from cmf.cli.terminal import say
from cmf.maps.settings import MapSettings
from cmf.models.settings import refusal_of
from cmf.workspace.tasks import DrawMap

_USUAL = MapSettings()
_HELP = {name: field.description for name, field in MapSettings.model_fields.items()}


def draw_map(
    run: str,
    neighbors: Annotated[int, typer.Option(help=f"UMAP's neighbours. {_HELP['neighbors']}")] = _USUAL.neighbors,
    min_distance: Annotated[float, typer.Option(help=_HELP["min_distance"])] = _USUAL.min_distance,
    seed: Annotated[int, typer.Option(help=_HELP["seed"])] = _USUAL.seed,
) -> None:
    """Lay a run's map out with UMAP, ahead of opening it in the app. It replaces any earlier map of the run."""
    try:
        settings = MapSettings(neighbors=neighbors, min_distance=min_distance, seed=seed)
    except ValidationError as error:
        raise refusal_of(error) from None
    workspace().run(run).space()  # A run without vectors says so.
    say(f"Stored the map of '{run_job(DrawMap(of_run=run, settings=settings))}'.")
