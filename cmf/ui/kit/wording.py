"""Messages are written once, for the command line. On a page they name its controls instead of flags."""

import re


def label_of(setting: str) -> str:
    return setting.replace("_", " ").capitalize()


# Any other control is called as its flag is.
_CONTROLS = {
    "--max-entities": "Keep at most this many entities",
    "--allow-partial": "Take what is whole of a damaged file",
    "--keep-disambiguation": "Keep disambiguation pages",
    "--keep-maintenance": "Keep maintenance categories",
    "--header": "A table's first row is: A header",
    "--no-header": "A table's first row is: Data",
    "--encoder": "Add a text encoder",
    "--join": "Join a run's vectors",
    "--contact": "Your email or web address",
    "--align": "Align with",
    "--scheduler": "Dask scheduler",
    "--full": "The paper's full settings",
}
_COMMANDS = {
    r"run `cmf clean`": "press “Clear cached matrices” on the Train page",
    r"`cmf clean`": "“Clear cached matrices” on the Train page",
    r"`cmf download`": "“Download” on the Corpora page",
    r"and run: cmf import .*": "and upload them on the Corpora page.",
    r"and run: cmf benchmarks .*": "and upload them on the Scores page.",
    r"Retrain it: cmf train .*": "On the Train page, press “Start a new run from this”.",
    r"\bPass (?=--)": "Choose ",
    r"\bpass (?=--)": "choose ",
}
# A quoted name is the user's own, and stays as it is. A flag may be followed by a placeholder in capitals.
_NAME_OR_FLAG = re.compile(r"(?<!\w)'[^'\n]*'|(?<![\w-])(--[a-z]+(?:-[a-z]+)*)(?: [A-Z]{2,}[A-Z,=]*\b)?")


def for_the_page(message: str) -> str:
    def control(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        return f"“{_CONTROLS.get(found[1]) or found[1][2:].replace('-', ' ').capitalize()}”"

    for command, instead in _COMMANDS.items():
        message = re.sub(command, instead, message)
    return _NAME_OR_FLAG.sub(control, message)
