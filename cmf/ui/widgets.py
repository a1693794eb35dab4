"""What every page uses. Streamlit reads most labels as Markdown, so users' text goes through these instead."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import streamlit as st

from cmf import bundle
from cmf.corpus.corpus import Corpus
from cmf.errors import EXPECTED, CmfError, describe
from cmf.explore.run import Run
from cmf.ui import access
from cmf.workspace.store import BUILT_IN, Workspace, default_root

if TYPE_CHECKING:
    from streamlit.delta_generator import DeltaGenerator
    from streamlit.runtime.uploaded_file_manager import UploadedFile

_TINTS = {"info": "42,143,208", "warning": "230,159,0", "error": "213,94,0"}


@st.cache_resource(show_spinner=False)
def _workspace_at(root: str) -> Workspace:
    return Workspace(Path(root))


def workspace() -> Workspace:
    """One for the whole server, so that all its sessions share what has been opened."""
    return _workspace_at(str(default_root()))


def heading(text: str, detail: str = "", level: int = 3) -> None:
    small = f' <span style="font-size:.85rem;font-weight:400;opacity:.7">{escape(detail)}</span>' if detail else ""
    st.html(f'<h{level} style="margin:0;padding:.2rem 0;overflow-wrap:anywhere">{escape(text)}{small}</h{level}>')


def caption(text: str) -> None:
    st.html(f'<p style="margin:0;font-size:.875rem;opacity:.75">{escape(text)}</p>')


def notice(text: str, kind: str = "info") -> None:
    style = f"padding:.7rem 1rem;border-radius:.5rem;background:rgba({_TINTS[kind]},.14);overflow-wrap:anywhere"
    st.html(f'<div role="{"alert" if kind == "error" else "status"}" style="{style}">{escape(text)}</div>')


def panels(count: int, per_row: int) -> list["DeltaGenerator"]:
    """Places of equal width, in as many rows as they need."""
    return [column for _ in range(0, count, per_row) for column in st.columns(min(per_row, count))][:count]


@contextmanager
def plain_errors() -> Iterator[None]:
    """A failure becomes a message, and the rest of the page goes on."""
    try:
        yield
    except EXPECTED as error:
        notice(describe(error, private=access.is_owner()), "warning" if isinstance(error, CmfError) else "error")
    except Exception:
        logging.getLogger("cmf").exception("A page failed")
        notice("Something unexpected went wrong. Reload the page; the server's log has the details.", "error")


def change_button(label: str, **options: Any) -> bool:
    """A button that changes the workspace. The check is repeated here, since `disabled` binds only the browser."""
    allowed = access.may_change()
    return st.button(label, disabled=not allowed, help=None if allowed else access.READ_ONLY, **options) and allowed


def confirmed_delete(what: str, key: str) -> bool:
    with st.popover("Delete", icon=":material/delete:", key=f"ask-{key}"):
        st.text(f"Delete {what}? This cannot be undone.")
        return change_button("Yes, delete", type="primary", key=key)


def damaged(problems: dict[str, str], kind: str, delete: Callable[[str], None]) -> None:
    """What is wrong with each stored thing that does not open, and a way to be rid of it."""
    for name, problem in problems.items():
        notice(problem, "warning")
        if confirmed_delete(f"{kind} '{name}'", f"delete-{kind}-{name}"):
            delete(name)
            st.rerun()


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text).strip("-").lower()[:80]


def contents(uploads: Sequence["UploadedFile"]) -> dict[str, bytes]:
    if len(named := {upload.name: upload.getvalue() for upload in uploads}) < len(uploads):
        raise CmfError("Two of the files have the same name. Remove one.")
    return named


def page(name: str) -> str:
    return str(bundle.ROOT / "pages" / f"{name}.py")


def dead_end(message: str, to: str, label: str) -> NoReturn:
    """An empty state, which says what to do next."""
    notice(message)
    st.page_link(page(to), label=label, icon=":material/arrow_forward:")
    st.stop()


def remember(**values: str | list[str] | None) -> None:
    """In the URL, so that the view can be bookmarked."""
    for name, value in values.items():
        if not value:
            st.query_params.pop(name, None)
        elif st.query_params.get_all(name) != (value if isinstance(value, list) else [value]):
            st.query_params[name] = value


def choose(label: str, parameter: str, options: Sequence[str], default: str | None = None, **more: Any) -> str:
    """A select box whose value is in the URL, and follows the user from page to page."""
    key, asked = f"choose-{parameter}", st.query_params.get(parameter, st.session_state.get(f"last-{parameter}"))
    st.session_state[key] = asked if asked in options else default or options[0]
    value = st.selectbox(
        label, options, key=key, on_change=lambda: remember(**{parameter: st.session_state[key]}), **more
    )
    remember(**{parameter: value})
    st.session_state[f"last-{parameter}"] = value
    return value


def choose_several(
    label: str, parameter: str, options: Sequence[str], default: Sequence[str] = (), **more: Any
) -> list[str]:
    key = f"several-{parameter}"
    st.session_state[key] = [value for value in st.query_params.get_all(parameter) if value in options] or list(default)
    return st.multiselect(
        label, options, key=key, on_change=lambda: remember(**{parameter: st.session_state[key]}), **more
    )


def choose_corpus() -> Corpus:
    corpora = {corpus.name: corpus for corpus in workspace().corpora()[0]}
    if not corpora:
        workspace().corpus(BUILT_IN)  # raises the reason
    run = st.session_state.get("last-run-corpus")
    return corpora[choose("Corpus", "corpus", list(corpora), run if run in corpora else None, width=320)]


def choose_run(suits: Callable[[Run], bool] = lambda run: True) -> Run:
    """The run in the sidebar: at first, the newest of the default model."""
    every, problems = workspace().runs()
    if not (runs := {run.name: run for run in reversed(every) if suits(run)}):
        for problem in problems.values():
            notice(problem, "warning")
        dead_end(
            "There is no run to show here yet. Training one takes a few seconds.",
            "train" if every else "home",
            "Train a run",
        )
    if (asked := st.query_params.get("run")) and asked not in runs:
        notice(
            problems.get(asked, f"Run '{asked}' is gone, or cannot be shown on this page. Here is another."), "warning"
        )
    best = max(
        runs.values(), key=lambda run: (run.model == "cmf", len(run.settings.relations) == len(run.corpus.relations))
    )
    with st.sidebar:
        run = runs[choose("Run", "run", list(runs), best.name)]
        caption(f"{run.model} on {run.corpus.name}. {run.corpus.manifest['source']}.")
    st.session_state["last-run-corpus"] = run.corpus.name
    return run


def siblings(run: Run) -> list[Run]:
    """The runs of the same corpus, this one first."""
    return [run, *(other for other in workspace().runs_of(run.corpus) if other.name != run.name)]
