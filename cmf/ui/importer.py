"""The forms that bring a corpus in."""

from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from cmf.sources.downloads.published import BENCHMARKS, check_known
from cmf.sources.options import ImportOptions
from cmf.ui import access, exhibits
from cmf.ui.widgets import change_button, contents, notice, plain_errors, slug, workspace
from cmf.workspace import jobs, preview
from cmf.workspace.tasks import Download, Import

_HEADERS = {"Work it out": None, "A header": True, "Data": False}


@st.cache_data(max_entries=8, show_spinner="Looking at the files")
def _reading(paths: list[str], _uploads: dict[str, bytes], header: bool | None, version: object) -> pd.DataFrame | None:
    return preview.reading(workspace(), paths, _uploads, header)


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


def _import_form(paths: list[str], uploads: dict[str, bytes], version: object, key: str) -> None:
    with st.expander("Options"):
        options: dict[str, Any] = {
            "max_entities": _size_limit(f"most-{key}"),
            "header": _HEADERS[
                st.radio("A table's first row is", list(_HEADERS), horizontal=True, key=f"header-{key}")
            ],
            "allow_partial": st.checkbox("Take a dump that ends early", key=f"partial-{key}"),
            "keep_disambiguation": st.checkbox("Keep disambiguation pages", key=f"ambiguous-{key}"),
            "keep_maintenance": st.checkbox("Keep maintenance categories", key=f"maintenance-{key}"),
        }
    if (columns := _reading(paths, uploads, options["header"], version)) is not None:
        st.caption("How each column will be read:")
        exhibits.table(columns, "How the columns are read", "Import preview", f"preview-{key}")
    suggested = slug(Path([*paths, *uploads][0]).name.split(".")[0])
    name = st.text_input("Name of the new corpus", suggested, key=f"name-{key}-{suggested}", width=320).strip()
    if change_button("Import", type="primary", key=f"import-{key}"):
        workspace().check_free("corpus", name)
        jobs.submit(workspace(), Import(name=name, sources=paths, options=ImportOptions(**options)), uploads)
        st.rerun()


def by_upload() -> None:
    st.caption(
        "Wiki dumps, Wikispeedia's archives, an edge list, triples, or tables named links, categories, texts and so on."
    )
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


def by_path() -> None:
    if not access.is_owner():
        notice("Paths on the server are for its owner only. Upload the files instead.")
        return
    lines = st.text_area("Files or folders on this machine, one on each line", height=80).splitlines()
    if paths := [Path(line.strip().strip("\"'")).expanduser().absolute() for line in lines if line.strip()]:
        with plain_errors():
            version = [file.stat().st_mtime_ns for path in paths for file in [path, *path.glob("*")]]
            _import_form(list(map(str, paths)), {}, version, "path")


def by_download() -> None:
    st.caption(
        "Pick one, or type any wiki's database name, such as dewiki. Size and licence show as the download starts."
    )
    known = ["wikispeedia", "simplewiki", "zhwiki", *BENCHMARKS]
    source = (
        (st.selectbox("Corpus or benchmark", known, accept_new_options=True, width=320) or known[0]).strip().lower()
    )
    limit = _size_limit("most-download") if source not in (*BENCHMARKS, "wikispeedia") else None
    if change_button("Download", type="primary"):
        with plain_errors():
            check_known(source)
            jobs.submit(workspace(), Download(source=source, max_entities=limit))
            st.rerun()
