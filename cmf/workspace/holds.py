"""What is in use, by any process. A hold is a note in a scratch folder, so it ends when its process does."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cmf.storage.folders import is_alive, scratch_folders
from cmf.storage.manifests import write_json

_NOTE = "holds.json"


@dataclass(frozen=True)
class Hold:
    purpose: str
    places: list[str]  # relative to the workspace

    def write(self, work: Path) -> None:
        write_json(work / _NOTE, vars(self))

    def covers(self, place: str) -> bool:
        """Tell whether the hold is on that place, or on something inside it."""
        return any(f"{held}/".startswith(f"{place}/") for held in self.places)


def holders(scratch: Path, place: str) -> list[str]:
    """Return what each live hold on a place is for."""
    purposes = []
    for work in scratch_folders(scratch):
        with suppress(OSError):  # it holds nothing, or has just ended
            hold = Hold(**json.loads((work / _NOTE).read_bytes()))
            if hold.covers(place) and is_alive(work):
                purposes.append(hold.purpose)
    return list(dict.fromkeys(purposes))
