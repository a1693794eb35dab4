"""The kinds of relation. Code branches on a relation's kind, never on its name."""

from enum import StrEnum

ENTITY = "entity"
NAMES = "name"  # This relation holds the words of the names in a list of things.
MENTIONS = "mentions"  # This graph links each entity to those that its text names.


class Kind(StrEnum):
    GRAPH = "graph"  # entity by entity
    LABELS = "labels"  # entity by label, with an optional hierarchy
    TEXT = "text"  # entity by word
    VECTORS = "vectors"  # a dense row for each entity

    @property
    def usual_name(self) -> str:
        return {"graph": "links", "labels": "categories"}.get(self.value, self.value)


BASKETS = "baskets"  # This relation of labels has one for each line of a file.
BASKET_ON_EACH_LINE = "a basket, which goes by the number of its line"  # A corpus's reading says so.
