"""Commands that fit models."""

from typing import Annotated, Any

import typer

from cmf.cli.options import Scheduler, Threads
from cmf.cli.place import corpus_named, workspace
from cmf.cli.running import run_job
from cmf.cli.settings import with_settings
from cmf.cli.terminal import Format, say, show
from cmf.models.estimate import estimate
from cmf.models.registry import TRAINABLE, resolve
from cmf.run import aligning
from cmf.run.fields import fields_in_words
from cmf.storage.pool import usable_cores
from cmf.workspace.tasks import Train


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

    source = corpus_named(corpus)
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
    for line in fields_in_words(workspace().run(made).manifest):
        say(line)
    say(f"Stored run '{made}'.")
    if align:
        moved = aligning.moved(workspace().run(made))
        say(f"The median cosine with '{align}' is {moved.cosine.median():.2f}. These moved most:")
        show(moved.head(10), Format.table)
