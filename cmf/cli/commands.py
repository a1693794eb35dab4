"""The table of commands. Only the one that is run is imported, so each loads just the libraries that it needs."""

from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from cmf import deferred
from cmf.errors import CmfError

# Each command has its function, and its line in `cmf --help`.
COMMANDS = {
    "app": ("cmf.cli.serving:start_app", "Start the app."),
    "import": ("cmf.cli.importing:import_corpus", "Make a corpus from files."),
    "table": ("cmf.cli.inspecting:table", "Print what a corpus stores."),
    "rows": ("cmf.cli.inspecting:rows", "List the entities with your own columns."),
    "download": ("cmf.cli.downloading:download", "Fetch a known corpus or benchmark."),
    "corpora": ("cmf.cli.listing:corpora", "List the corpora."),
    "runs": ("cmf.cli.listing:runs", "List the runs, or add one."),
    "jobs": ("cmf.cli.upkeep:jobs", "List the recent jobs."),
    "benchmarks": ("cmf.cli.ratings:benchmarks", "List the benchmarks, or save one."),
    "check": ("cmf.cli.upkeep:check", "Verify the stored files."),
    "delete": ("cmf.cli.upkeep:delete", "Delete a run, a corpus or a benchmark."),
    "clean": ("cmf.cli.upkeep:clean", "Remove cached matrices."),
    "train": ("cmf.cli.training:train", "Fit one run."),
    "map": ("cmf.cli.mapping:draw_map", "Make a run's map."),
    "extend": ("cmf.cli.extending:extend", "Add entities to a run, without retraining."),
    "refresh": ("cmf.cli.importing:refresh", "Read a run's files again, and retrain it."),
    "compare": ("cmf.cli.comparing:compare", "Fit and score every model (Table 1)."),
    "classify": ("cmf.cli.classifying:classify", "Predict labels from runs' vectors."),
    "neighbors": ("cmf.cli.neighbors:neighbors", "Find what lies nearest (Table 2)."),
    "suggest": ("cmf.cli.suggesting:suggest", "Recommend, or find missing links and labels."),
    "search": ("cmf.cli.searching:search", "Find the entities that fit free text."),
    "mentions": ("cmf.cli.mentioning:mentions", "Mark the entities that a text names."),
    "relate": ("cmf.cli.relating:relate", "Score one pair, and say why."),
    "regions": ("cmf.cli.regions:regions", "List every entity's region."),
    "score": ("cmf.cli.results:score", "Score runs on human ratings."),
    "matches": ("cmf.cli.results:matches", "Show how a benchmark's terms were matched."),
    "conflicts": ("cmf.cli.results:conflicts", "Show where a run and people disagree (Table 3)."),
    "export": ("cmf.cli.exporting:export", "Write a run's vectors to a file."),
}


class Command(TyperCommand):
    """This command refuses an option that takes one value and is given twice. Typer would silently keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            if given.count(option) > 1 and not option.multiple:
                raise CmfError(f"{option.opts[0]} is given more than once, and takes one value.")
        return super().parse_args(ctx, args)


class Commands(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for name, (_, summary) in COMMANDS.items():
            self.add_command(TyperCommand(name, help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        assert name is not None
        chosen = typer.Typer(add_completion=False, rich_markup_mode=None)
        chosen.command(name, cls=Command)(deferred.load(COMMANDS[name][0]))
        return name, typer.main.get_command(chosen), rest
