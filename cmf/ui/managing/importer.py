"""The forms that bring a corpus in."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from cmf.corpus.stored import StoredCorpus
from cmf.sources.downloads.published import BENCHMARKS, check_known
from cmf.sources.options import SEPARATOR_NAMES, ImportOptions, Question, as_flags
from cmf.sources.tables.schema import read_schema, schema_in
from cmf.ui.kit import activity
from cmf.ui.kit.session import workspace
from cmf.ui.kit.widgets import change_button, contents, notice, plain_errors, slug
from cmf.ui.managing import reading
from cmf.ui.security import access
from cmf.workspace import importing, jobs, preview
from cmf.workspace.tasks import Download, Import

_WORKED_OUT = "Work it out"
_LAYOUT: dict[str, tuple[str, dict[Any, str]]] = {  # option: its label, and those of its values
    "header": ("A table's first row is", {True: "A header", False: "Data"}),
    "separator": ("Separator", {name: name.capitalize() for name in SEPARATOR_NAMES}),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
}
_DUMP_OPTIONS = {
    "allow_partial": "Take what is whole of a damaged file",
    "keep_disambiguation": "Keep disambiguation pages",
    "keep_maintenance": "Keep maintenance categories",
}


def _import_options(chosen: dict[str, Any]) -> ImportOptions:
    schema = read_schema(chosen["schema"]) if "schema" in chosen else None
    return replace(ImportOptions(**chosen), schema=schema)


@st.cache_data(max_entries=8, show_spinner="Looking at the files")
def _preview(
    paths: list[str], _uploads: dict[str, bytes], options: dict[str, Any], files: str, _earlier: StoredCorpus | None
) -> importing.Preview:
    """Return a cached preview of an import.

    `files` stands for the uploads and the earlier corpus in the cache's key.
    """
    with workspace().scratch() as work:
        sources = [*paths, *jobs.save_uploads(work, _uploads)]
        return importing.preview(workspace(), sources, _import_options(options), _earlier)


def _size_limit(key: str) -> int | None:
    fits = preview.entities_that_fit()
    return st.number_input(
        f"Keep at most this many entities (about {fits:,} fit this machine)",
        2,
        None,
        st.session_state.setdefault("fits", fits),
        10_000,
        key=key,
    )


def layout_controls(choices: reading.Choices) -> None:
    with st.container(horizontal=True):
        for option, (label, values) in _LAYOUT.items():
            labels = {None: _WORKED_OUT} | values
            key = choices.key(option)
            position = list(labels).index(choices.options.get(option))
            shown = list(labels.values())
            chosen = st.selectbox(label, shown, position, key=key, width=180)
            choices.update({option: list(labels)[shown.index(chosen)]})
        for option, example in {"encoding": "such as cp1252", "sheet": "all of them"}.items():
            typed = choices.options.get(option) or ""
            typed = st.text_input(option.capitalize(), typed, placeholder=example, key=choices.key(option), width=180)
            choices.update({option: typed.strip() or None})
    is_undirected = bool(choices.options.get("undirected"))
    choices.update(
        {"undirected": st.checkbox("Links have no direction", is_undirected, choices.key("undirected")) or None}
    )


def read_with_choices(
    paths: list[str], uploads: dict[str, bytes], choices: reading.Choices, earlier: StoredCorpus | None = None
) -> importing.Preview:
    """Show how the files are read, or the question that must be answered first."""
    seen = _preview(paths, uploads, choices.options, choices.files, earlier)
    if isinstance(seen.problem, Question):
        reading.ask(seen.problem, choices)
    elif seen.problem:
        with plain_errors():
            raise seen.problem
    reading.show(seen, choices)
    return seen


def _import_form(
    paths: list[str], uploads: dict[str, bytes], version: object, key: str, then_train: bool = False
) -> None:
    choices = reading.Choices.about(key, version)
    with st.expander("Options"):
        layout_controls(choices)
        limit = _size_limit(f"most-{key}")
        for_dumps = {option: st.checkbox(label, key=f"{option}-{key}") for option, label in _DUMP_OPTIONS.items()}
        pasted = st.text_area(
            "A schema to read the files by, as a corpus's page gives it", key=f"schema-{choices.files}"
        )
    choices.update({"schema": schema_in(pasted).model_dump() if pasted.strip() else None})
    seen = read_with_choices(paths, uploads, choices)
    if seen.problem:
        return
    suggested = slug(Path([*paths, *uploads][0]).name.split(".")[0])
    name = st.text_input("Name of the new corpus", suggested, key=f"name-{key}-{suggested}", width=320).strip()
    options: dict[str, Any] = choices.options | for_dumps
    if seen.entities is None or (limit and limit < seen.entities):
        options["max_entities"] = limit
    st.caption("The same from the command line:")
    command = shlex.join(["cmf", "import", *paths, *uploads, "--name", name])
    st.code(
        f"{command} {as_flags(options | ({'schema': 'schema.json'} if 'schema' in options else {}))}".strip(),
        language=None,
        wrap_lines=True,
    )
    if change_button("Import and train" if then_train else "Import", type="primary", key=f"import-{key}"):
        workspace().check_free("corpus", name)
        activity.start(
            Import(name=name, sources=paths, options=_import_options(options), then_train=then_train), uploads
        )


def by_upload() -> None:
    st.caption("Tables and spreadsheets, graphs, RDF, Markdown notes, or a wiki's dump.")
    uploads = st.file_uploader("Files, or a zip of them", accept_multiple_files=True, disabled=not access.may_change())
    st.download_button(
        "Example tables to edit",
        preview.example_archive,
        "example.zip",
        icon=":material/download:",
        type="tertiary",
        on_click="ignore",
    )
    if uploads and access.may_change():
        with plain_errors():
            _import_form([], contents(uploads), [upload.file_id for upload in uploads], "upload")


def in_one_step(uploads: Sequence[UploadedFile]) -> None:
    with plain_errors():
        _import_form([], contents(uploads), [upload.file_id for upload in uploads], "drop", then_train=True)


def by_path() -> None:
    if not access.is_owner():
        notice("Paths on the server are for its owner only. Upload the files instead.")
        return
    lines = st.text_area("Files or folders on this machine, one on each line", height=80).splitlines()
    if paths := [Path(line.strip().strip("\"'")).expanduser().absolute() for line in lines if line.strip()]:
        with plain_errors():
            version = [file.stat().st_mtime_ns for path in paths for file in [path, *path.glob("*")] if file.exists()]
            _import_form(list(map(str, paths)), {}, [*map(str, paths), *version], "path")


def by_download() -> None:
    st.caption(
        "Pick one, or type any wiki's database name, such as dewiki. Size and licence show as the download starts."
    )
    known = ["wikispeedia", "simplewiki", "zhwiki", *BENCHMARKS]
    source = (
        (st.selectbox("Corpus or benchmark", known, accept_new_options=True, width=320) or known[0]).strip().lower()
    )
    limit, contact = None, ""
    if source not in (*BENCHMARKS, "wikispeedia"):
        limit = _size_limit("most-download")
        contact = st.text_input("Your email or web address, which Wikimedia asks for", width=420).strip()
    if change_button("Download", type="primary"):
        with plain_errors():
            check_known(source)
            activity.start(Download(source=source, max_entities=limit, contact=contact))
