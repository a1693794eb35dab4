"""Commands that bring data in, list it and remove it."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cmf.cli.terminal import AsFormat, Columns, Format, Scheduler, Threads, run_job, say, show, workspace
from cmf.errors import CmfError

app = typer.Typer()
MaxEntities = Annotated[int | None, typer.Option(help="Keep only this many, the most linked.")]
Kind = StrEnum("Kind", ["run", "corpus", "benchmark"])


def _report(name: str) -> None:
    corpus = workspace().corpus(name)
    say(f"Corpus '{name}': " + ", ".join(f"{count:,} {what}" for what, count in corpus.counts().items()) + ".")
    for reason, count in corpus.manifest["left_out"].items():
        say(f"Left out: {count:,} {reason}")
    if isolated := corpus.manifest["isolated"]:
        say(f"{isolated:,} entities have no relations at all, and will get no vector.")


@app.command("import")
def import_corpus(
    sources: Annotated[list[Path], typer.Argument(help="Dumps, Wikispeedia's archives, tables, or one edge list.")],
    name: Annotated[str, typer.Option()],
    max_entities: MaxEntities = None,
    allow_partial: Annotated[bool, typer.Option("--allow-partial", help="Take a dump that ends early.")] = False,
    keep_disambiguation: Annotated[bool, typer.Option("--keep-disambiguation", help="Keep such pages.")] = False,
    keep_maintenance: Annotated[bool, typer.Option("--keep-maintenance", help="Keep such categories.")] = False,
    header: Annotated[
        bool | None, typer.Option(help="Whether the tables have a header; else it is worked out.")
    ] = None,
    threads: Threads = None,
    scheduler: Scheduler = "",
) -> None:
    """Make a corpus from files."""
    from cmf.sources.options import ImportOptions
    from cmf.workspace.tasks import Import

    options = ImportOptions(max_entities, allow_partial, keep_disambiguation, keep_maintenance, header)
    paths = [str(path.expanduser().absolute()) for path in sources]
    _report(run_job(Import(name=name, sources=paths, options=options, threads=threads, scheduler=scheduler)))


@app.command()
def download(
    source: Annotated[
        str, typer.Argument(help="A wiki's database name (zhwiki), wikispeedia, or a benchmark (words-240).")
    ],
    name: Annotated[str | None, typer.Option(help="By default, the source's.")] = None,
    max_entities: MaxEntities = None,
) -> None:
    """Fetch and import a known corpus or benchmark."""
    from cmf.sources.downloads.published import BENCHMARKS
    from cmf.workspace.tasks import Download

    made = run_job(Download(source=source, name=name, max_entities=max_entities))
    if source.casefold() in BENCHMARKS:
        say(f"Saved benchmark '{made}'.")
    else:
        _report(made)


@app.command()
def corpora(form: AsFormat = Format.table) -> None:
    """List the corpora."""
    from cmf.workspace.upkeep import corpora_table

    show(corpora_table(workspace()), form)


@app.command()
def runs(form: AsFormat = Format.table) -> None:
    """List the runs."""
    from cmf.workspace.upkeep import runs_table

    show(runs_table(workspace()), form)


@app.command()
def jobs(form: AsFormat = Format.table) -> None:
    """List recent imports, downloads, trainings and maps."""
    import pandas as pd

    from cmf.workspace.jobs import listing

    rows = [(job.title, job.status, job.state.stage, job.state.message) for job in listing(workspace())]
    show(pd.DataFrame(rows, columns=["job", "status", "stage", "message"]), form)


@app.command()
def benchmarks(
    add: Annotated[Path | None, typer.Option(help="Save this file of ratings in the workspace.")] = None,
    name: Annotated[str | None, typer.Option(help="By default, the file's.")] = None,
    columns: Columns = None,
    form: AsFormat = Format.table,
) -> None:
    """List the benchmarks, or save one."""
    import pandas as pd

    from cmf.workspace import ratings
    from cmf.workspace.store import survey

    if add:
        benchmark = ratings.find(workspace(), add, columns)
        say(f"Saved benchmark '{ratings.save(workspace(), benchmark, name or benchmark.name)}'.")
    found, problems = survey(ratings.names(workspace()), lambda name: ratings.named(workspace(), name))
    show(pd.DataFrame([(b.name, len(b.pairs), b.tuned) for b in found], columns=["name", "pairs", "tuned"]), form)
    for problem in problems.values():
        say(problem)


@app.command()
def check(
    name: Annotated[str | None, typer.Argument(help="By default, everything.")] = None, form: AsFormat = Format.table
) -> None:
    """Verify stored files against their checksums."""
    from cmf.workspace import upkeep

    table = upkeep.check(workspace(), name)
    show(table, form)
    if len(damaged := table[table.status != "ok"]):
        raise CmfError(" ".join(damaged.note))


@app.command()
def delete(kind: Kind, name: str, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False) -> None:
    """Delete a run, a corpus that no run needs, or a benchmark."""
    from cmf.workspace import upkeep

    workspace().existing(kind, name)
    if not yes and not typer.confirm(f"Delete {kind} '{name}'?", err=True):
        raise CmfError("Nothing was deleted.")
    upkeep.delete(workspace(), kind, name)


@app.command()
def clean(downloads: Annotated[bool, typer.Option("--downloads", help="Downloaded files too.")] = False) -> None:
    """Remove cached matrices and checkpoints. Corpora, runs and benchmarks stay."""
    from cmf.models.estimate import size
    from cmf.workspace import upkeep

    say(f"Freed {size(upkeep.clean(workspace(), downloads))}.")
