"""What `cmf download` knows, and where each thing is published."""

import json
import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from cmf.errors import CmfError
from cmf.sources.downloads.fetch import Client, Remote, not_the_file

DUMPS = "https://dumps.wikimedia.org"
_GITHUB = "https://raw.githubusercontent.com"
_SNAP = "https://snap.stanford.edu/data/wikispeedia"
_WORDSIM = "https://gabrilovich.com/resources/data/wordsim353/wordsim353.zip"
_SRS = "Newman-Griffis, Lai and Fosler-Lussier 2018; licence not known"
_DATABASE = re.compile(
    r"[a-z][a-z0-9_]*(wiki|wikivoyage|wikiquote|wikibooks|wikinews|wikisource|wikiversity|wiktionary)"
)
_PART = re.compile(r"[\w.-]+\.bz2")


@dataclass(frozen=True)
class Published:
    """This is a published corpus or benchmark.

    None has a published checksum, so each is checked by the `count` of its entities or pairs.
    """

    licence: str
    urls: tuple[str, ...]
    count: int
    member: str = ""  # how a benchmark's name ends inside its archive

    def remotes(self, client: Client) -> list[Remote]:
        mirror = os.environ.get("CMF_FILES_MIRROR", "").rstrip("/")
        urls = [f"{mirror}/{url.rsplit('/', 1)[-1]}" if mirror else url for url in self.urls]
        return [Remote(url, client.size(url)) for url in urls]


WIKISPEEDIA = Published(
    "texts GFDL; West and Leskovec 2012; West, Pineau and Precup 2009",
    (f"{_SNAP}/wikispeedia_paths-and-graph.tar.gz", f"{_SNAP}/wikispeedia_articles_plaintext.tar.gz"),
    4604,
)
BENCHMARKS = {
    "words-240": Published(
        "Wang, Jia, Zhou, Ding and Liang 2011; licence not known",
        (f"{_GITHUB}/Leonard-Xu/CWE/master/data/240.txt",),
        240,
    ),
    "wordsim353-combined": Published("CC BY 4.0; Finkelstein et al. 2002", (_WORDSIM,), 353, "combined.csv"),
    "wordsim353-set1": Published("CC BY 4.0; Finkelstein et al. 2002", (_WORDSIM,), 153, "set1.tab"),
    "men": Published(
        "CC BY 2.0; Bruni, Tran and Baroni 2014",
        ("https://staff.fnwi.uva.nl/e.bruni/resources/MEN.zip",),
        2000,
        "lemma_form.dev",
    ),
    "simlex-999": Published(
        "Hill, Reichart and Korhonen 2015; licence not known",
        ("https://fh295.github.io/SimLex-999.zip",),
        999,
        "SimLex-999.txt",
    ),
    "wikisrs-relatedness": Published(
        _SRS, (f"{_GITHUB}/OSU-slatelab/WikiSRS/master/dataset/WikiSRS_relatedness.csv",), 688
    ),
    "wikisrs-similarity": Published(
        _SRS, (f"{_GITHUB}/OSU-slatelab/WikiSRS/master/dataset/WikiSRS_similarity.csv",), 688
    ),
    "wikisim-353": Published(
        "Milne and Witten 2008; licence not known",
        (f"{_GITHUB}/wikipedia2vec/wikipedia2vec/master/data/en/entity/similarity/WikiSim-353.txt",),
        353,
    ),
    "kore": Published(
        "CC BY 3.0; Hoffart et al. 2012",
        ("https://resources.mpi-inf.mpg.de/yago-naga/aida/download/KORE_entity_relatedness.tar.gz",),
        420,
        "rankedrelatedentities.txt",
    ),
    "gur350": Published(
        "Gurevych 2005; licence not known",
        (
            f"{_GITHUB}/dkpro/dkpro-similarity/master/"
            "dkpro-similarity-experiments-wordpairs-asl/src/main/resources/datasets/wordpairs/de/wortpaare350.gold.pos.txt",
        ),
        350,
    ),
}
PUBLISHED = {"wikispeedia": WIKISPEEDIA, **BENCHMARKS}


def licence_of(source: str) -> str:
    if source in PUBLISHED:
        return PUBLISHED[source].licence
    if source.endswith("wikinews"):
        return "CC BY 4.0 or, for older articles, 2.5; some languages use CC BY-SA. By the wiki's contributors"
    return "CC BY-SA 4.0, by the wiki's contributors"


def check_known(name: str) -> None:
    if name not in PUBLISHED and not _DATABASE.fullmatch(name):
        raise CmfError(
            f"Cannot download '{name}'. Give a wiki's database name, such as zhwiki, or one of {', '.join(PUBLISHED)}."
        )


def _classic(client: Client, folder: str) -> list[Remote]:
    try:
        status = json.loads(client.text(f"{folder}/dumpstatus.json") or "{}")
    except ValueError:
        raise not_the_file(f"{folder}/dumpstatus.json") from None
    job = status.get("jobs", {}).get("articlesmultistreamdump", {})
    files = job.get("files", {}) if job.get("status") == "done" else {}
    return [
        Remote(f"{folder}/{name}", file.get("size"), ("sha1", file["sha1"]) if "sha1" in file else None)
        for name, file in files.items()
        if _PART.fullmatch(name) and "index" not in name
    ]


def _current(client: Client, folder: str) -> list[Remote]:
    """Return the files of a dump in the current format. SHA256SUMS appears only once the month is complete."""
    folder += "/xml/bzip2"
    sums = re.findall(r"^([0-9a-f]{64}) +\*?(?:\S*/)?(\S+)", client.text(f"{folder}/SHA256SUMS") or "", re.MULTILINE)
    return [
        Remote(url := f"{folder}/{name}", client.size(url), ("sha256", digest))
        for digest, name in sums
        if _PART.fullmatch(name)
    ]


@dataclass(frozen=True)
class Dump:
    folder: str  # as the server names it
    remotes: list[Remote]

    @property
    def date(self) -> str:
        return _as_date(self.folder)


def _as_date(folder: str) -> str:
    return re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", folder)


def find_dump(client: Client, database: str, begun: Collection[str]) -> Dump:
    """Return the newest finished dump of either format, unless one of the folders already `begun` is still there."""
    base = os.environ.get("CMF_MIRROR", DUMPS).rstrip("/")
    layouts: dict[str, Callable[[Client, str], list[Remote]]] = {
        f"{base}/{database}": _classic,  # first among those of one date: it has articles only, so it is far smaller
        f"{base}/other/mediawiki_content_current/{database}": _current,
    }
    listed = [
        (folder, root)
        for root in layouts
        for folder in set(re.findall(r'href="(?:[^"]*/)?(\d{8}|\d{4}-\d\d-\d\d)/?"', client.text(f"{root}/") or ""))
    ]
    for folder, root in sorted(listed, key=lambda one: (one[0] in begun, _as_date(one[0])), reverse=True):
        if remotes := layouts[root](client, f"{root}/{folder}"):
            return Dump(folder, remotes)
    raise CmfError(f"{base} has no finished dump of '{database}'. Check the database name, or try again in a few days.")
