"""What every page uses. Streamlit reads most labels as Markdown, so users' text goes through these instead."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import TYPE_CHECKING, Any, NoReturn

import streamlit as st
from streamlit.typing import UploadedFile

from cmf.errors import EXPECTED, CmfError, describe
from cmf.ui.kit import address
from cmf.ui.kit.wording import for_the_page
from cmf.ui.security import access

if TYPE_CHECKING:
    from streamlit.delta_generator import DeltaGenerator


def title_row(title: str) -> "DeltaGenerator":
    row = st.container(horizontal=True, vertical_alignment="center", key="title-row")
    row.title(title, anchor=False)
    return row


def heading(text: str, detail: str = "", level: int = 3) -> None:
    small = f" <small>{escape(detail)}</small>" if detail else ""
    st.html(f'<h{level} class="cmf-heading">{escape(text)}{small}</h{level}>')


def caption(text: str) -> None:
    st.html(f'<p class="cmf-caption">{escape(text)}</p>')


def notice(text: str, kind: str = "info") -> None:
    role = "alert" if kind == "error" else "status"
    st.html(f'<div role="{role}" class="cmf-notice {kind}">{escape(for_the_page(text))}</div>')


def figures_row(values: dict[str, str]) -> None:
    """Draw a few large numbers, each under its name."""
    cells = "".join(f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>" for name, value in values.items())
    st.html(f'<dl class="cmf-figures">{cells}</dl>')


def panels(count: int, per_row: int) -> list["DeltaGenerator"]:
    """Return places of equal width, in as many rows as they need."""
    return [column for _ in range(0, count, per_row) for column in st.columns(min(per_row, count))][:count]


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn a failure into a message, so that the rest of the page goes on."""
    try:
        yield
    except EXPECTED as error:
        notice(describe(error, private=access.is_owner()), "warning" if isinstance(error, CmfError) else "error")
    except Exception:
        logging.getLogger("cmf").exception("A page failed")
        notice("Something unexpected went wrong. Reload the page; the server's log has the details.", "error")


def change_button(label: str, **options: Any) -> bool:
    """Draw a button that changes the workspace. The check is repeated here, since `disabled` binds only the browser."""
    allowed = access.may_change()
    return st.button(label, disabled=not allowed, help=None if allowed else access.READ_ONLY, **options) and allowed


def confirmed_delete(what: str, key: str) -> bool:
    with st.popover("Delete", icon=":material/delete:", key=f"ask-{key}"):
        st.text(f"Delete {what}? This cannot be undone.")
        return change_button("Yes, delete", type="primary", key=key)


def damaged(problems: dict[str, str], kind: str, delete: Callable[[str], None]) -> None:
    """Show what is wrong with each stored thing that does not open, and a way to be rid of it."""
    for name, problem in problems.items():
        notice(problem, "warning")
        if confirmed_delete(f"{kind} '{name}'", f"delete-{kind}-{name}"):
            delete(name)
            st.rerun()


def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text).strip("-").lower()[:80]


def contents(uploads: Sequence[UploadedFile]) -> dict[str, bytes]:
    if len(named := {upload.name: upload.getvalue() for upload in uploads}) < len(uploads):
        raise CmfError("Two of the files have the same name. Remove one.")
    return named


def dead_end(message: str, page: str, label: str, **parameters: str) -> NoReturn:
    """Draw an empty state, which says what to do next."""
    notice(message)
    address.link(page, label, **parameters)
    st.stop()


def confirm(message: str, notes: Sequence[str] = ()) -> None:
    """Say that an action worked, for as long as the view that it led to is shown. Call it after `address.go`."""
    st.session_state["confirmation"] = {"view": address.whole(), "message": message, "notes": notes}


def confirmation(page: str) -> None:
    latest = st.session_state.get("confirmation")
    with st.container(key="confirmation"):
        if latest and latest["view"] == address.whole() and latest.setdefault("page", page) == page:
            notice(latest["message"], "success")
            for note in latest["notes"]:
                notice(note)
        else:
            st.session_state.pop("confirmation", None)
