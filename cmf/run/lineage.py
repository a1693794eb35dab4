"""What a run was made from: the runs that it is aligned with, joins or extends, and the labels that it has seen."""

import shlex
from contextlib import suppress

from cmf.corpus.kinds import Kind
from cmf.corpus.relation import read_table
from cmf.errors import CmfError
from cmf.models.joined import ITS_JOINED, LABELS_SEEN, OTHER_RUN
from cmf.run.stored import StoredRun
from cmf.storage.folders import our_folders
from cmf.storage.manifests import read_manifest


def _present_name(run: StoredRun, role: str, name: str) -> str | None:
    """Find a parent by the moment at which it was made, since it may have been renamed, deleted or replaced."""
    if run.name != run.folder.name:  # A run without a name is not in the workspace.
        return name
    created = run.manifest.get(f"{role}_created")
    for folder in our_folders(run.folder.parent):
        with suppress(CmfError):
            own = read_manifest(folder)["created"]
            if own == created or (not created and folder.name == name and own < run.manifest["created"]):
                return folder.name
    return None


def alignment(run: StoredRun) -> str | None:
    """Return what --align takes to give this run's axes again. If the earlier run is gone, this one has them."""
    earlier = run.manifest.get("aligned_to")
    return earlier and (_present_name(run, "aligned_to", earlier) or run.name)


def join(run: StoredRun) -> str | None:
    """Return what --join takes to give the same vectors again. If the other run is gone, this one has a copy."""
    other = getattr(run.settings, "join", None)
    found = other and not other.endswith(ITS_JOINED) and _present_name(run, "join", other)
    return other and (found or run.name + ITS_JOINED)


def command(run: StoredRun) -> str:
    """Return the command that makes the run again. SGD repeats exactly only on one thread."""
    if base := run.manifest.get("extends"):
        present = _present_name(run, "extends", base)
        line = shlex.join(["cmf", "extend", present or base, *run.manifest["sources"], "--name", run.name])
        return line if present else f"# The run that this one extends has been deleted. It was made by:\n# {line}"
    settings = run.settings.model_copy(update={"join": other}) if (other := join(run)) else run.settings
    is_single = run.manifest["threads"] == 1 and run.has_vectors
    return settings.command(run.corpus.name, threads=1 if is_single else None, align=alignment(run))


def labels_of_joined(run: StoredRun) -> dict[str, list[str]]:
    """Return, by relation, the labels that a joined run had seen. Where that is not recorded, any may have been."""
    if OTHER_RUN not in run.settings.joined:
        return {}
    if not run.stored.has(LABELS_SEEN):
        return {relation.name: relation.labels for relation in run.corpus.of_kind(Kind.LABELS)}
    seen = read_table(run.stored.path(LABELS_SEEN)).to_pandas()
    return {str(relation): rows.label.tolist() for relation, rows in seen.groupby("relation")}


def own_labels(run: StoredRun) -> dict[str, list[str]]:
    return {relation.name: relation.labels for relation in run.fitted.relations if relation.kind is Kind.LABELS}
