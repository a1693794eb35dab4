"""How the chosen files will be read, with a role to pick for each column."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any

import streamlit as st

from cmf.corpus.omissions import left_out_lines
from cmf.sources.options import Question
from cmf.sources.schemas import Role
from cmf.sources.tables.display import detail_of, summary_of
from cmf.storage.checksums import fingerprint
from cmf.ui.kit.widgets import caption, heading, notice
from cmf.workspace.importing import Preview

_MOST_TABLES = 12
_MOST_COLUMNS = 30
_ROLES = [str(role) for role in Role]
_ROLES_HELP = (
    "entity: what the row is about. link: another entity. type: the kind of link. weight: its strength. "
    "name, alias, text, summary: what the entity is called, and what is written about it. category: a label, or a "
    "list of them. parent: a category's own. feature: anything else that entities share. vector: a row of numbers. "
    "attribute: kept to filter by and to show, but not learned from. ignore: not stored at all."
)


@dataclass
class Choices:
    """This is what the user has said about one set of files. It is forgotten when they change."""

    files: str
    options: dict[str, Any] = field(default_factory=dict)
    changes: int = 0  # in the keys of the controls, so that they show what was chosen elsewhere on the page

    @staticmethod
    def about(form: str, version: object) -> "Choices":
        files, key = fingerprint(form, version), f"choices-{form}"
        if key not in st.session_state or st.session_state[key].files != files:
            st.session_state[key] = Choices(files)
        return st.session_state[key]

    def key(self, control: str) -> str:
        return f"{control}-{self.files}-{self.changes}"

    def update(self, options: Mapping[str, Any]) -> None:
        roles = self.options.get("roles", {}) | dict(options.get("roles", {}))
        self.options = {name: value for name, value in {**self.options, **options}.items() if value is not None}
        if roles:
            self.options["roles"] = roles

    def answer(self, options: Mapping[str, Any]) -> None:
        self.update(options)
        self.changes += 1

    def pick_role(self, address: str, key: str, table: Mapping[str, str]) -> None:
        """Give a column the role that was picked.

        `table` has the present role of each column. A row has one entity and one weight, so those move.
        """
        role = st.session_state[key]
        displaced = [other for other, held in table.items() if held == role and role in (Role.ENTITY, Role.WEIGHT)]
        swapped = table[address] if role == Role.ENTITY else str(Role.IGNORE)
        self.answer({"roles": dict.fromkeys(displaced, swapped) | {address: role}})

    def forget(self) -> None:
        self.options = {}
        self.changes += 1


def ask(question: Question, choices: Choices) -> None:
    notice(f"{question.cause} Which is right?", "warning")
    for number, answer in enumerate(question.answers):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Choose", key=choices.key(f"answer-{number}"), on_click=choices.answer, args=[answer.options])
            st.text(answer.meaning)


def _column(column: dict[str, Any], roles: dict[str, str], key: str, choices: Choices) -> None:
    clipped = "margin:0;white-space:nowrap;overflow:hidden;text-overflow:ellipsis"
    title = f"Column {column['column']}" if column["column"].isdigit() else column["column"]
    st.html(f'<p style="{clipped};font-weight:600">{escape(title)}</p>')
    st.selectbox(
        "Role",
        _ROLES,
        _ROLES.index(column["role"]),
        key=key,
        disabled=not column["address"],
        label_visibility="collapsed",
        on_change=choices.pick_role,
        args=[column["address"], key, roles],
    )
    opacity = 0.45 if column["role"] == Role.IGNORE else 0.9
    cells = [f'<p style="{clipped};opacity:{opacity}">{escape(cell) or "&nbsp;"}</p>' for cell in column["cells"]]
    detail = f'<p style="margin:0;opacity:.7;font-style:italic">{escape(detail_of(column))}</p>'
    st.html(f'<div style="font-size:.875rem">{"".join(cells)}{detail}</div>')


def _table(record: dict[str, Any], number: int, choices: Choices) -> None:
    heading(record["file"], summary_of(record), level=5)
    roles = {column["address"]: column["role"] for column in record["columns"] if column["address"]}
    with st.container(horizontal=True):
        for place, column in enumerate(record["columns"][:_MOST_COLUMNS]):
            with st.container(width=168, gap="xsmall"):
                _column(column, roles, choices.key(f"role-{number}-{place}-{column['role']}"), choices)
    if len(record["columns"]) > _MOST_COLUMNS:
        caption(f"And {len(record['columns']) - _MOST_COLUMNS:,} more columns.")
    for note in record["notes"]:
        caption(note)


def show(seen: Preview, choices: Choices) -> None:
    if seen.source:
        caption(seen.source)
    if seen.records:
        st.caption("How each column will be read. Change any role that is wrong.", help=_ROLES_HELP)
    for number, record in enumerate(seen.records[:_MOST_TABLES]):
        with st.container(border=True):
            _table(record, number, choices)
    if len(seen.records) > _MOST_TABLES:
        caption(f"And {len(seen.records) - _MOST_TABLES:,} more tables.")
    for line in left_out_lines(seen.left_out):
        caption(line)
    if choices.options:
        st.button("Undo my changes", key=choices.key("undo"), on_click=choices.forget, type="tertiary")
