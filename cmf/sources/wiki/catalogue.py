"""The titles of one namespace, and which page a link to any of them reaches."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cmf.corpus.tokens import simplified
from cmf.sources.wiki.titles import OR_ELSE

MOST_HOPS = 10  # ends a redirect loop


@dataclass
class Catalogue:
    chinese: bool = False
    pages: dict[str, int] = field(default_factory=dict)
    redirects: dict[str, str | None] = field(default_factory=dict)  # None: it leads out of the namespace

    def __contains__(self, title: str) -> bool:
        return title in self.pages or title in self.redirects

    @cached_property
    def _variants(self) -> dict[str, str]:
        return {simplified(title): title for title in [*self.redirects, *self.pages]}

    def follow(self, title: str) -> str | None:
        """Return where a title leads: as written, else in the other script, and on through redirects."""
        for _ in range(MOST_HOPS):
            if self.chinese and title not in self:
                title = self._variants.get(simplified(title), title)
            if title in self.pages or title not in self.redirects:
                return title
            if (target := self.redirects[title]) is None:
                break
            title = target
        return None

    def _page(self, titles: str) -> int:
        found = (self.pages.get(self.follow(title) or "", -1) for title in titles.split(OR_ELSE))
        return next((page for page in found if page >= 0), -1)

    def find(self, titles: list[str]) -> np.ndarray:
        """Return each title's page, or -1."""
        pages = self.pages
        return np.array([pages[title] if title in pages else self._page(title) for title in titles], np.int32)
