"""Commands that fit models."""

import gc
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from cmf.cli.importing import Decimal, Encoding, Sheet, read_ratings
from cmf.cli.results import Distinct, show_scores
from cmf.cli.terminal import AsFormat, Benchmarks, Columns, Format, Scheduler, Threads, run_job, say, show, workspace
from cmf.errors import CmfError
from cmf.models.registry import MODELS, TUNABLE, resolve
from cmf.models.settings import value_type

app = typer.Typer()


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command's `**settings` a flag for each setting of any model."""
    own = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[value_type(field) | None, typer.Option(help=field.description)],
        )
        for name, field in TUNABLE.items()
    ]
    command.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    return command


@app.command()
@with_settings
def train(
    corpus: str = "wordnet",
    model: Annotated[str, typer.Option(help=", ".join(MODELS))] = "cmf",
    relations: Annotated[str | None, typer.Option(help="Such as links,words. By default, all.")] = None,
    name: Annotated[str | None, typer.Option(help="By default, from the corpus and model.")] = None,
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
        threads=threads,
        scheduler=scheduler,
    )
    made = run_job(task)
    say(f"Stored run '{made}'.")


@app.command()
@with_settings
def compare(
    corpus: str = "wordnet",
    benchmark: Benchmarks = None,
    model: Annotated[list[str] | None, typer.Option(help="Only these models; repeat it for more.")] = None,
    link_prediction: Annotated[
        bool, typer.Option("--link-prediction", help="Score held-out links, not ratings.")
    ] = False,
    columns: Columns = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    distinct: Distinct = False,
    threads: Threads = None,
    form: AsFormat = Format.table,
    **settings: Any,
) -> None:
    """Fit what is missing, and print Table 1."""
    from cmf.evaluation.benchmarks import BUILT_IN
    from cmf.workspace.comparison import Comparison
    from cmf.workspace.tasks import Compare

    task = Compare(
        corpus=corpus, models=model or [], link_prediction=link_prediction, settings=settings, threads=threads
    )
    comparison = Comparison(workspace(), task)
    wanted = [] if link_prediction else benchmark or list(BUILT_IN)
    rated = read_ratings(wanted, columns, encoding=encoding, decimal=decimal, sheet=sheet)
    if obstacles := comparison.obstacles(rated):
        if benchmark or not comparison.has_links:
            raise CmfError(f"{obstacles} Give other ratings, or pass --link-prediction.")
        say("The built-in ratings do not cover this corpus, so the models are scored on held-out links.")
        comparison = Comparison(workspace(), task.model_copy(update={"link_prediction": True}))
    run_job(comparison.task)
    if comparison.task.link_prediction:
        show(comparison.table(rated), form)
    else:
        show_scores(comparison.table(rated, distinct), form, ["model", "relations"])


@app.command("map")
def draw_map(run: str) -> None:
    """Make a run's map ahead of opening it in the app."""
    from cmf.workspace.tasks import DrawMap

    workspace().run(run)
    say(f"Stored the map of '{run_job(DrawMap(of_run=run))}'.")
