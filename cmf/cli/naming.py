"""A command says what it took a name for."""

from cmf.cli.terminal import say
from cmf.query.names import names_of
from cmf.query.resolving import locate
from cmf.run.stored import StoredRun


def say_what_was_meant(run: StoredRun, names: list[str], kind: str | None) -> None:
    for name in names:
        hit = locate(run, name, kind)
        if hit.kind != "entity" and kind is None and not names_of(run).split_kind(name)[0]:
            say(f"'{name}' is taken as the {hit.kind} '{hit.name}', not as an entity.")
        elif hit.kind == "entity" and not run.corpus.lookup.match(name):
            say(f"'{name}' is taken as '{hit.name}'.")
        elif hit.kind == "entity" and (others := run.corpus.lookup.senses(name)[1:]):
            listed = "; ".join(run.corpus.name_column[other] for other in others)
            say(f"'{name}' is taken as its most prominent sense, '{hit.name}'. Its others: {listed}.")
