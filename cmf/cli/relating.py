"""The command that scores and explains one pair."""

from cmf.cli.naming import say_what_was_meant
from cmf.cli.options import AsFormat, By
from cmf.cli.place import workspace
from cmf.cli.terminal import Format, show
from cmf.query import reasons


def relate(run: str, first: str, second: str, by: By = None, form: AsFormat = Format.table) -> None:
    """Print one pair's score, and why: the share that each relation, link, label and word has in it."""
    source = workspace().run(run)
    table = reasons.table_for_names(source, first, second, by or ())
    say_what_was_meant(source, [first, second], "entity")
    if form is Format.table:
        is_share = ~table.what.isin(["score", "percentile", "link path"])
        table["value"] = table.value.map("{:.3g}".format).mask(is_share, table.value.map("{:.1%}".format))
    show(table, form)
