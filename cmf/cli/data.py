"""Commands that download data, list it and remove it."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cmf.cli.importing import Decimal, Encoding, Header, MaxEntities, Separator, Sheet, read_ratings, report
from cmf.cli.terminal import AsFormat, Columns, Format, run_job, say, show, workspace
from cmf.errors import CmfError

app = typer.Typer()
Kind = StrEnum("Kind", ["run", "corpus", "benchmark"])


@app.command()
def download(
    source: Annotated[
        str, typer.Argument(help="A wiki's database name (zhwiki), wikispeedia, or a benchmark (words-240).")
    ],
    name: Annotated[str | None, typer.Option(help="By default, the source's.")] = None,
    max_entities: MaxEntities = None,
    contact: Annotated[str, typer.Option(help="Your email or web address, which Wikimedia asks for.")] = "",
) -> None:
    """Fetch and import a known corpus or benchmark."""
    from cmf.sources.downloads.published import BENCHMARKS
    from cmf.workspace.tasks import Download

    made = run_job(Download(source=source, name=name, max_entities=max_entities, contact=contact))
    if source.casefold() in BENCHMARKS:
        say(f"Saved benchmark '{made}'.")
    else:
        report(made)


@app.command()
def corpora(form: AsFormat = Format.table) -> None:
    """List the corpora."""
    from cmf.workspace.built_in import offers
    from cmf.workspace.upkeep import corpora_table

    show(corpora_table(workspace()), form)
    for name, about in offers(workspace()).items():
        say(f"Also built in: --corpus {name}. {about}.")


@app.command()
def runs(
    add: Annotated[Path | None, typer.Option(help="Make a run of this file of vectors, from any tool.")] = None,
    corpus: Annotated[str | None, typer.Option(help="Whose entities the vectors are of.")] = None,
    name: Annotated[str | None, typer.Option(help="Of the new run; by default, the file's.")] = None,
    form: AsFormat = Format.table,
) -> None:
    """List the runs, or add one."""
    from cmf.workspace.tasks import AddVectors
    from cmf.workspace.upkeep import runs_table

    if add and corpus:
        task = AddVectors(
            corpus=corpus, name=name or add.name.partition(".")[0], sources=[str(add.expanduser().absolute())]
        )
        say(f"Stored run '{run_job(task)}'.")
    elif add or corpus or name:
        raise CmfError("To add a run, give both --add FILE and --corpus CORPUS.")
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
    header: Header = None,
    encoding: Encoding = None,
    separator: Separator = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    form: AsFormat = Format.table,
) -> None:
    """List the benchmarks, or save one."""
    import pandas as pd

    from cmf.workspace import ratings
    from cmf.workspace.store import survey

    if add:
        layout = {"header": header, "encoding": encoding, "separator": separator, "decimal": decimal, "sheet": sheet}
        [benchmark] = read_ratings([add], columns, **layout)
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
