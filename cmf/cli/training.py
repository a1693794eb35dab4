"""Commands that fit models."""

import gc
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from cmf.cli.terminal import Format, Scheduler, Threads, run_job, say, show, workspace
from cmf.models.registry import TRAINABLE, TUNABLE, resolve
from cmf.models.settings import value_type

app = typer.Typer()


def with_settings(command: Callable[..., None], as_lists: bool = False) -> Callable[..., None]:
    """Give a command's `**settings` a flag for each setting of any model. With `as_lists`, numbers come as text."""
    own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                (str if as_lists and value_type(field) is not bool else value_type(field)) | None,
                typer.Option(help=field.description),
            ],
        )
        for name, field in TUNABLE.items()
    ]
    command.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    return command


@app.command()
@with_settings
def train(
    corpus: str = "wordnet",
    model: Annotated[str, typer.Option(help=", ".join(TRAINABLE))] = "cmf",
    relations: Annotated[str | None, typer.Option(help="Such as links,words. By default, all.")] = None,
    name: Annotated[str | None, typer.Option(help="By default, from the corpus and model.")] = None,
    align: Annotated[str | None, typer.Option(help="Rotate the vectors onto those of this earlier run.")] = None,
    threads: Threads = None,
    scheduler: Scheduler = "",
    **settings: Any,
) -> None:
    """Fit one run. Repeat an interrupted command to resume it."""
    gc.set_threshold(100_000)  # collecting while SciPy and Numba load is a tenth of a short run
    from cmf.models.estimate import estimate
    from cmf.storage.pool import usable_cores
    from cmf.workspace.tasks import Train

    source = workspace().corpus(corpus)
    cost = estimate(source, resolve(source, model, relations, **settings), threads or usable_cores())
    say(f"Training {model} on {corpus} ({source.manifest['source']})" + ("." if scheduler else f": {cost}."))
    task = Train(
        corpus=corpus,
        model=model,
        relations=relations,
        settings=settings,
        name=name,
        align=align,
        threads=threads,
        scheduler=scheduler,
    )
    made = run_job(task)
    say(f"Stored run '{made}'.")
    if align:
        moved = workspace().run(made).moved()
        say(f"The median cosine with '{align}' is {moved.cosine.median():.2f}. These moved most:")
        show(moved.head(10), Format.table)


@app.command("map")
def draw_map(run: str) -> None:
    """Make a run's map ahead of opening it in the app."""
    from cmf.workspace.tasks import DrawMap

    workspace().run(run)
    say(f"Stored the map of '{run_job(DrawMap(of_run=run))}'.")
