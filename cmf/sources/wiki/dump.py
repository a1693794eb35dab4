"""MediaWiki XML dumps: pages are parsed in batches, and links resolved once every title is known."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from cmf.corpus.draft import Draft, Edges, Links, Text, TextBatch
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.tokens import Tokens, is_chinese, simplified
from cmf.errors import CmfError
from cmf.progress import Progress
from cmf.sources.files import File
from cmf.sources.options import ImportOptions
from cmf.sources.trim import in_links, only
from cmf.sources.wiki import page_types
from cmf.sources.wiki.batches import Batch, anchors_of, parse_batch, texts_of
from cmf.sources.wiki.catalogue import Catalogue
from cmf.sources.wiki.markup import visible
from cmf.sources.wiki.titles import ARTICLE, CATEGORY, OR_ELSE, TEMPLATE, Page, Site
from cmf.sources.wiki.xml import EndedEarly, Export
from cmf.storage.pool import Pool

BATCH_CHARACTERS = 4_000_000
BATCHES_STORED_TOGETHER = 6
_SWITCHES = {"disambiguation": "__DISAMBIG__", "hidden": "__HIDDENCAT__"}


def _is_dump(file: File) -> bool:
    try:
        return re.search(rb"<(\w+:)?mediawiki[\s>]", file.read(4096).replace(b"\0", b"")) is not None
    except CmfError:
        return ".xml" in file.name.lower()  # cut within its first block; reading it will say so


def _as_included(template: str) -> str:
    return visible(re.sub(r"(?is)</?includeonly>|<noinclude>.*?(?:</noinclude>|\Z)", "", template))


def claims(files: list[File]) -> bool:
    return any(map(_is_dump, files[:100]))


@dataclass
class _Wiki:
    """This holds what is remembered while the pages stream past: titles, not text."""

    site: Site = field(default_factory=Site)
    titles: dict[int, Catalogue] = field(
        default_factory=lambda: {ns: Catalogue() for ns in (ARTICLE, CATEGORY, TEMPLATE)}
    )
    order: list[int] = field(default_factory=list)  # the namespace of each batch
    marked: dict[str, set[str]] = field(default_factory=lambda: {what: set() for what in _SWITCHES})
    left_out: Counter[str] = field(default_factory=Counter)
    partial: bool = False

    def pages(self, files: list[File], options: ImportOptions, progress: Progress) -> Iterator[Page]:
        for file in files:
            export = Export(file, progress.advance)
            try:
                for page in export:
                    if self.site is not export.site:
                        self._adopt(export.site, file)
                    yield page
            except EndedEarly as error:
                if not options.allow_partial:
                    raise CmfError(f"{error} Fetch it again, or pass --allow-partial to take what is there.") from error
                self.partial = True
                progress.note(f"{error} The corpus is marked as partial.")

    def _adopt(self, site: Site, file: File) -> None:
        if self.site.name and site.name and (site.name, site.language) != (self.site.name, self.site.language):
            raise CmfError(f"'{file.name}' is from another wiki ({site.name}, not {self.site.name}). Import it apart.")
        self.site = site
        for catalogue in self.titles.values():
            catalogue.chinese = is_chinese(site.language)

    def switches(self, what: str) -> set[str]:
        return {_SWITCHES[what], *self.site.local(what)}

    def batches(self, pages: Iterator[Page]) -> Iterator[tuple[Site, list[Page]]]:
        waiting: dict[int, list[Page]] = {ARTICLE: [], CATEGORY: []}
        characters: Counter[int] = Counter()
        for page in pages:
            namespace, catalogue = page.namespace, self.titles.get(page.namespace)
            if catalogue is None or namespace == TEMPLATE:
                self.left_out["pages in other namespaces"] += 1
            if catalogue is None:
                continue
            if page.title in catalogue or not page.title:
                self.left_out["pages given twice or with no title"] += 1
            elif page.redirect is not None:
                target_namespace, target, _ = self.site.resolve(page.redirect)
                catalogue.redirects[page.title] = target if target_namespace == namespace else None
            elif namespace == TEMPLATE:
                for what, names in self.marked.items():  # a template that sets a switch whatever its arguments
                    body = _as_included(page.text) if "__" in page.text else ""
                    if "{{#" not in body and any(switch in body for switch in self.switches(what)):
                        names.add(page.title)
            else:
                catalogue.pages[page.title] = len(catalogue.pages)
                waiting[namespace].append(page)
                characters[namespace] += len(page.text) + 200
                if characters[namespace] > BATCH_CHARACTERS:
                    self.order.append(namespace)
                    yield self.site, waiting[namespace]
                    waiting[namespace], characters[namespace] = [], 0
        for namespace, rest in waiting.items():
            if rest:
                self.order.append(namespace)
                yield self.site, rest

    def flagged(self, batches: list[Batch], what: str, pattern: re.Pattern[str]) -> np.ndarray:
        """Return the pages that carry a switch, a template that sets it, or a template known by name."""
        templates, marked = self.titles[TEMPLATE], self.marked[what]
        setting = marked | {title for title in templates.redirects if templates.follow(title) in marked}
        known = self.switches(what) | {title.casefold() for title in setting}
        if what == "disambiguation" and self.site.is_wikimedia:
            known |= set(page_types.SHORTHANDS.get(self.site.language, ()))

        def find(names: list[str]) -> np.ndarray:
            return np.array([0 if name in known or pattern.fullmatch(name) else -1 for name in names])

        return _edges(batches, "marks", find).rows


def _edges(batches: list[Batch], part: str, find: Callable[[list[str]], np.ndarray]) -> Edges:
    """Return the edges from each page to what its list names."""
    rows, columns = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
    start = 0
    for batch in batches:
        lists = batch[part].read()
        targets = find(lists.words).astype(np.int32)[lists.ids]
        pages = np.arange(start, start + batch.pages, dtype=np.int32)
        start += batch.pages
        rows.append(np.repeat(pages, np.diff(lists.offsets))[targets >= 0])
        columns.append(targets[targets >= 0])
    return Edges(np.concatenate(rows), np.concatenate(columns))


def _categories(wiki: _Wiki, articles: list[Batch], pages: list[Batch], options: ImportOptions) -> Edges:
    """Return the categories' members and parents. A category needs no page of its own."""
    catalogue = wiki.titles[CATEGORY]
    labels = list(catalogue.pages)
    hidden = {labels[page] for page in wiki.flagged(pages, "hidden", page_types.MAINTENANCE_TEMPLATE)}
    numbers, dropped = dict(catalogue.pages), set()

    def is_maintenance(title: str) -> bool:
        return not options.keep_maintenance and (title in hidden or bool(page_types.MAINTENANCE_TITLE.search(title)))

    def number(written: str) -> int:
        title = catalogue.follow(written) or written
        if is_maintenance(title):
            dropped.add(title)
            return -1
        key = simplified(title) if catalogue.chinese and title not in catalogue else title
        if key not in numbers:
            numbers[key] = len(labels)
            labels.append(title)
        return numbers[key]

    def find(titles: list[str]) -> np.ndarray:
        return np.array([number(title) for title in titles])

    members, parents = _edges(articles, "categories", find), _edges(pages, "categories", find)
    ordinary = np.array([not is_maintenance(label) for label in labels], bool)[parents.rows]
    wiki.left_out["maintenance categories"] = len(dropped)
    hierarchy = Edges(parents.rows[ordinary], parents.columns[ordinary])
    return Edges(members.rows, members.columns, labels, parents=hierarchy)


def _stubs_for(earlier: StoredCorpus, articles: list[Batch], catalogue: Catalogue) -> list[Page]:
    """Add an empty page for each entity of an earlier corpus that these articles link to, and return those pages."""
    stubs = []
    for titles in dict.fromkeys(titles for batch in articles for titles in batch["links"].read().words):
        for title in (catalogue.follow(one) for one in titles.split(OR_ELSE)):
            if title and title not in catalogue and (found := earlier.lookup.exactly(title)):
                name = earlier.ids[found.entity]
                if name not in catalogue:
                    catalogue.pages[name] = len(catalogue.pages)
                    stubs.append(Page(ARTICLE, name, None, ""))
                if title != name:
                    catalogue.redirects[title] = name
    return stubs


def _resolve_links(articles: list[Batch], catalogue: Catalogue) -> int:
    """Store each batch's `targets` on disk. Return how many links lead to no article, and so are -1."""
    missed = 0
    for batch in articles:
        links = batch["links"].read()
        targets = catalogue.find(links.words)[links.ids]
        batch["targets"].write(Tokens([], targets, links.offsets))
        missed += int((targets < 0).sum())
    return missed


def _listed(links: Links, chosen: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each of the chosen pages, with the distinct pages that it links to."""
    start = 0
    for batch in links.batches():
        pages = len(batch.offsets) - 1
        for page in np.flatnonzero(chosen[start : start + pages]).tolist():
            yield start + page, np.unique(batch.ids[batch.offsets[page] : batch.offsets[page + 1]])
        start += pages


def _without_disambiguation(draft: Draft, links: Links, flagged: np.ndarray) -> Draft:
    """Return the draft without disambiguation pages.

    Their titles and redirects become aliases of the most linked article that they list.
    """
    ambiguous = np.array([bool(page_types.DISAMBIGUATION_TITLE.search(name)) for name in draft.names])
    ambiguous[flagged] = True
    if not ambiguous.any():
        return draft
    popularity, meaning = in_links(links, len(ambiguous)), {}
    for page, targets in _listed(links, ambiguous):
        listed = targets[~ambiguous[targets]].tolist()
        # "Mercury" lists planets and elements, but also links to Rome: prefer titles that hold the term.
        term = page_types.DISAMBIGUATION_TITLE.sub("", draft.names[page]).casefold()
        if listed:
            meaning[page] = max(listed, key=lambda entity: (term in draft.names[entity].casefold(), popularity[entity]))
    called = [(draft.names[page], page) for page in meaning]
    called += [(alias, page) for alias, page, _ in draft.aliases if page in meaning]
    draft.aliases += [(name, meaning[page], "most linked meaning of a disambiguation page") for name, page in called]
    return only(draft, ~ambiguous, "disambiguation pages", "it is a disambiguation page (see --keep-disambiguation)")


def read(files: list[File], options: ImportOptions, pool: Pool, earlier: StoredCorpus | None = None) -> Draft:
    strangers = [file for file in files if not _is_dump(file)]  # an index, checksums or a README may lie beside it
    if broken := next((file for file in strangers if ".xml" in file.name.lower()), None):
        raise CmfError(f"'{broken.name}' is not a MediaWiki dump: it does not start with <mediawiki>.")
    files = [file for file in files if file not in strangers]
    files.sort(key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(12), file.name))
    pool.progress.begin("Reading the dump", sum(file.path.stat().st_size for file in files))
    wiki = _Wiki(left_out=Counter({"files that are not dumps": len(strangers)}))
    parsed = list(pool.stream(parse_batch, wiki.batches(wiki.pages(files, options, pool.progress)), pool.scratch))
    articles = [batch for batch, namespace in zip(parsed, wiki.order, strict=True) if namespace == ARTICLE]
    categories = [batch for batch, namespace in zip(parsed, wiki.order, strict=True) if namespace == CATEGORY]
    catalogue = wiki.titles[ARTICLE]
    listed = ", ".join(f"'{file.name}'" for file in files)
    if not articles:
        raise CmfError(f"{listed} holds no articles. Import it together with the wiki's pages-articles file.")
    pool.progress.begin("Resolving links")
    if earlier and (stubs := _stubs_for(earlier, articles, catalogue)):
        articles.append(parse_batch((wiki.site, stubs), pool.scratch))

    def targets() -> Iterator[Tokens]:
        for batch in articles:
            found = batch["targets"].read()
            yield found.keep(found.ids >= 0)

    def texts() -> Iterator[TextBatch]:
        for start in range(0, len(articles), BATCHES_STORED_TOGETHER):
            yield texts_of(articles[start : start + BATCHES_STORED_TOGETHER])

    links = Links(targets)
    wiki.left_out["links to missing pages"] = _resolve_links(articles, catalogue)
    wiki.left_out["links to other namespaces or wikis"] = sum(batch.other_links for batch in articles)
    members = _categories(wiki, articles, categories, options)
    redirects = zip(catalogue.redirects, catalogue.find(list(catalogue.redirects)).tolist(), strict=True)
    aliases = [(title, entity, "redirect") for title, entity in redirects if entity >= 0]
    wiki.left_out["redirects that loop or lead to no article"] = len(catalogue.redirects) - len(aliases)
    draft = Draft(
        f"MediaWiki dump of {wiki.site.name or listed}",
        list(catalogue.pages),
        {"links": links, "categories": members, "words": Text(texts)},
        aliases=aliases,
        anchors=anchors_of(articles),
        left_out=wiki.left_out,
        language=wiki.site.language,
        url=wiki.site.url,
        wiki=True,
        partial=wiki.partial,
    )
    if options.keep_disambiguation:
        return draft
    flagged = wiki.flagged(articles, "disambiguation", page_types.DISAMBIGUATION_TEMPLATE)
    draft = _without_disambiguation(draft, links, flagged)
    if not draft.names:
        raise CmfError(f"{listed} holds no articles but disambiguation pages. Pass --keep-disambiguation to keep them.")
    return draft
