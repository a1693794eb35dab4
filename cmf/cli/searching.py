"""The command that takes free text."""

from cmf.cli.options import AsFormat, Count, Shown, Where
from cmf.cli.place import workspace
from cmf.cli.tables import say_if_none_fits, show_answer
from cmf.cli.terminal import Format, say
from cmf.query.text import search as text_search
from cmf.workspace.searching import indexed


def search(
    run: str,
    text: list[str],
    count: Count = 10,
    where: Where = None,
    shown: Shown = None,
    form: AsFormat = Format.table,
) -> None:
    """Find the entities that fit some free text."""
    source = indexed(workspace(), workspace().run(run))
    table = text_search.search(source, " ".join(text), count, where or (), shown or ())
    if note := text_search.caveat(source):
        say(note)
    for what, words in table.attrs.items():
        if words:
            say(f"Words {what}: {', '.join(words)}")
    if table.empty:
        say_if_none_fits(source.corpus, where)
    show_answer(source.corpus, table, ["rank", "name", "id", "score", *table.columns[6:]], form)
