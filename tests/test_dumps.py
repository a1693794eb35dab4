import bz2
import gzip

import numpy as np
import pytest
from gensim.test.utils import datapath
from support import cells, dump, ring_dump

import cmf
from cmf.sources.files import File
from cmf.sources.wiki.batches import parse_batch
from cmf.sources.wiki.xml import Export

WIKI = {
    "Peru": "[[Buenos_Aires]] [[BA]] "
    + "[[Atlantis]] " * 6
    + "[[Category:Lands]] [[Category:Needs work]] [[Category:Peru stubs]]",
    "Buenos Aires": "near [[peru]] and [[Mercury (planet)]] [[Loop]] [[Category:Cities]]",
    "Alien: Resurrection": "{{Italic disambiguation}} a film, not on [[Mercury (planet)]] nor in [[Peru]]",
    (1, "Talk:Alien"): "chat",
    "BA": "#REDIRECT [[Baires]]",
    "Baires": "#redirect: [[Buenos Aires#Name]]",
    "Loop": "#REDIRECT [[Pool]]",
    "Pool": "#REDIRECT [[Loop]]",
    "Mercury": "[[Mercury (element)]], [[Mercury (planet)]], or a ship of [[Peru]] {{Several}}",
    "Mercury (planet)": "planet",
    "Mercury (element)": "metal from [[Peru]]",
    (10, "Template:Several"): "__DISAMBIG__",
    (14, "Category:Needs work"): "{{Hidden category}}",
    (14, "Category:Cities"): "[[Category:Lands]]",
    (14, "Category:Lands"): "[[Category:Cities]]",
}


def imported(tmp_path, content, name="wiki.xml", **options):
    (tmp_path / name).write_bytes(content)
    return cmf.import_corpus(tmp_path / name, name="wiki", **options)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("wiki.xml", dump(WIKI)),
        ("old.xml", dump(WIKI, with_namespaces=False)),
        ("WIKI.XML.GZ", gzip.compress(b"\n" + dump(WIKI))),
        ("a1.xml-p1p9.bz2", bz2.compress(dump(WIKI)[:700]) + bz2.compress(dump(WIKI)[700:])),
        ("export", dump(WIKI).decode().encode("utf-16")),
    ],
    ids=["plain", "no ns", "gzip", "streams", "utf-16"],
)
def test_a_small_wiki(tmp_path, name, content):
    corpus = imported(tmp_path, content, name)
    assert corpus.names == ["Peru", "Buenos Aires", "Alien: Resurrection", "Mercury (planet)", "Mercury (element)"]
    assert [target for source, target in cells(corpus) if source == "Peru"] == ["Buenos Aires"]
    assert set(cells(corpus, "categories")) == {("Peru", "Lands"), ("Buenos Aires", "Cities")}
    assert corpus.relations["categories"].parents.cells == 2
    assert corpus.manifest["left_out"] == {
        "pages in other namespaces": 2,
        "links to missing pages": 7,
        "maintenance categories": 2,
        "redirects that loop or lead to no article": 2,
        "disambiguation pages": 1,
    }
    names, (tokens, offsets) = corpus.lookup, corpus.relations["words"].tokens()
    assert {
        names.find(term) for term in ["Buenos_Aires", "https://en.example/wiki/Buenos%20Aires#x", "BA", "baires"]
    } == {1}
    assert names.match("mercury") == (3, "most linked meaning of a disambiguation page")
    read = [
        ~token if token < 0 else corpus.relations["words"].labels[token] for token in tokens[offsets[1] : offsets[2]]
    ]
    assert read == ["near", 0, "peru", "and", 3, "mercury", "planet", "loop"]


def test_defaults_can_be_turned_off(tmp_path):
    corpus = imported(tmp_path, dump(WIKI), keep_disambiguation=True, keep_maintenance=True)
    assert (corpus.size, corpus.counts()["categories"]) == (6, 4)


def test_parts_join_and_another_wiki_is_refused(tmp_path):
    for name, content in {
        "w10.xml": dump({"B": "[[A]]"}),
        "w2.xml": dump({"A": "[[B]]"}),
        "de.xml": dump({"C": "x"}, "de"),
    }.items():
        (tmp_path / name).write_bytes(content)
    assert list(cells(cmf.import_corpus(tmp_path / "w10.xml", tmp_path / "w2.xml", name="both"))) == [
        ("A", "B"),
        ("B", "A"),
    ]
    with pytest.raises(cmf.CmfError, match="another wiki"):
        cmf.import_corpus(tmp_path / "w2.xml", tmp_path / "de.xml", name="mixed")


def test_a_file_cut_in_half_is_refused_or_marked(tmp_path, command, workspace):
    whole = bz2.compress(ring_dump(2000), 1)
    (path := tmp_path / "cut.xml.bz2").write_bytes(whole[: len(whole) // 2])
    message = command("import", path, "--name", "cut", fails=True)
    assert workspace.names("corpus") == []
    command("import", path, "--name", "cut", "--allow-partial")
    corpus = workspace.corpus("cut")
    assert f"'cut.xml.bz2' ends early or is damaged after page {corpus.size:,}, 'Page {corpus.size - 1}'" in message
    assert "partial" in command("corpora")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<html>Not found</html>", "'wiki.xml' is .*not a MediaWiki dump"),
        (dump({(14, "Category:A"): "x"}), "'wiki.xml' holds no articles"),
        (b'<!DOCTYPE m [<!ENTITY a "boom">]>' + dump({"A": "x"}).replace(b">x<", b">&a;<"), "has a DTD"),
        (dump({"A": "x" * 11_000_000}), "past the limits"),
        (dump({"A": "x"}).replace(b">x<", b">" + b"<a>" * 1000 + b"<"), "past the limits"),
    ],
    ids=["html", "no articles", "dtd", "long page", "deep"],
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(cmf.CmfError, match=message):
        imported(tmp_path, content, allow_partial=True)


@pytest.mark.parametrize(
    ("pattern", "articles"),
    [
        ("ltgwiki*", 903),
        ("zhwiki*", 23),
        ("itwiki*", 608),
        ("jawiki*", 204),
        ("elwikivoyage*", 16),
        ("fandom*", 209),
        ("enwiki-schema*", 2),
        ("enwiki-history*", 1),
    ],
)
def test_real_wikis_import_whole(data, pattern, articles):
    corpus = cmf.import_corpus(*(data / "dumps").glob(pattern), name="real", allow_partial=pattern == "jawiki*")
    assert corpus.size + corpus.manifest["left_out"].get("disambiguation pages", 0) == articles
    assert corpus.manifest["partial"] == (pattern == "jawiki*")
    words = corpus.relations["words"]
    markup = {"thumb", "colspan", "jpg", "px", "nbsp", "http", "accessdate"}
    assert all(
        size <= max(2, corpus.size / 20) for word, size in zip(words.labels, words.sizes, strict=True) if word in markup
    )
    assert corpus.size == 1 or len(cmf.train(corpus).neighbors(corpus.names[corpus.popularity.argmax()]))


def test_both_chinese_scripts_find_one_entity(data):
    corpus = cmf.import_corpus(data / "dumps" / "zhwiki-head.xml", name="zh")
    assert corpus.names[corpus.lookup.find("數學")] == corpus.names[corpus.lookup.find("数学")] == "数学"
    assert (corpus.relations["words"].tokens()[0] == ~corpus.names.index("数学")).sum() >= 11


def test_a_utf16_dump():
    corpus = cmf.import_corpus(datapath("bgwiki-latest-pages-articles-shortened.xml.bz2"), name="bg")
    assert (corpus.language, "календар" in corpus.relations["words"].labels) == ("bg", True)


def company_wiki(tmp_path, pages, base="https://wiki.example/wiki/Main", language="en"):
    content = dump(pages, language).replace(f"https://{language}.example/wiki/Main".encode(), base.encode())
    (tmp_path / "wiki.xml").write_bytes(content)
    return cmf.import_corpus(tmp_path / "wiki.xml", name=f"c{len(base)}")


def test_relative_links_reach_subpages(tmp_path):
    pages = {
        "Guide": "[[/Install]] [[/Use/|use]] [[/dev/null]] [[../Nowhere]]",
        "Guide/Install": "[[../Use#Top]] [[../]]",
        "Guide/Use": "text",
        "/dev/null": "text",
    }
    assert set(cells(company_wiki(tmp_path, pages))) == {
        ("Guide", "Guide/Install"),
        ("Guide", "Guide/Use"),
        ("Guide", "/dev/null"),
        ("Guide/Install", "Guide/Use"),
        ("Guide/Install", "Guide"),
    }


def test_wikimedias_prefixes_hold_only_on_its_wikis(tmp_path):
    titles = ["IT:Laptops", "HR:Leave", "Policy:Travel"]
    pages = {"Home": "[[IT:Laptops]] [[HR:Leave]] [[policy:Travel]] [[de:Start]] [[Other]]", "Other": "text"}
    pages |= dict.fromkeys(titles, "text")
    assert {target for _, target in cells(company_wiki(tmp_path, pages))} == {*titles, "Other"}
    assert set(cells(company_wiki(tmp_path, pages, "https://en.wikipedia.org/wiki/Main"))) == {("Home", "Other")}


@pytest.mark.parametrize(
    ("language", "prefix"), [("nb", "Kategori"), ("no", "Kategori"), ("yue", "類"), ("nan", "Lūi-pia̍t")]
)
def test_a_language_is_known_by_its_bcp_47_code(tmp_path, language, prefix):
    corpus = company_wiki(tmp_path, {"A": f"[[{prefix}:X]] [[B]]", "B": "text"}, language=language)
    assert set(cells(corpus, "categories")) == {("A", "X")}


def test_no_language_converter_markup_is_among_a_real_wikis_words(data):
    corpus = cmf.import_corpus(data / "dumps" / "zhwiki-head.xml", name="zh")
    users = {entity for entity, word in cells(corpus, "words") if word in ("zh", "hant", "tw", "hk")}
    assert users == set()


@pytest.mark.parametrize("suffix", [".xml", ".xml.bz2"])
def test_any_damage_to_a_dump_gives_pages_or_a_clear_error(tmp_path, suffix):
    random, outcomes = np.random.default_rng(0), set()
    whole = dump(
        {"A/B": "[[../C]] -{zh-cn:x}- {{main|C}} <ref>[[C]]</ref>", "C": "#REDIRECT [[A/B]]", (14, "Category:D"): "x"}
    )
    whole = bz2.compress(whole) if suffix.endswith("bz2") else whole
    for _ in range(300):
        start, stop = np.sort(random.integers(len(whole), size=2))
        filling = [b"", whole[start:stop] * 2, random.bytes(2), b"<ns>x</ns>", whole[start:stop]][random.integers(5)]
        (path := tmp_path / f"wiki{suffix}").write_bytes(whole[:start] + filling + whole[stop:])
        export = Export(File.at(path))
        try:
            parse_batch((export.site, list(export)), tmp_path)
            outcomes.add("pages")
        except cmf.CmfError:
            outcomes.add("error")
    assert outcomes == {"pages", "error"}


def test_a_wikis_anchors_name_what_they_usually_lead_to(tmp_path):
    pages = {"Mercury (planet)": "A planet near the [[Sun]].", "Mercury (element)": "A metal, like [[Tin]]."}
    pages |= {"Sun": "It lights [[Mercury (planet)|the swift one]].", "Tin": "Not [[Mercury (element)|quicksilver]]."}
    articles = "".join(
        f"<page><title>{title}</title><ns>0</ns><revision><text>{text}</text></revision></page>"
        for title, text in pages.items()
    )
    (dump := tmp_path / "wiki.xml").write_text(f"<mediawiki>{articles}</mediawiki>")
    found = cmf.train(cmf.import_corpus(dump, name="wiki")).mentions("No quicksilver lies on the swift one.")
    assert dict(zip(found.text, found.name, strict=True)) == {
        "quicksilver": "Mercury (element)",
        "the swift one": "Mercury (planet)",
    }


def test_only_what_marks_a_page_as_ambiguous_removes_it(tmp_path):
    pages = {
        "Sword": "It deals {{DP|5}} to a [[Shield]]. {{Dab}} [[Category:Word-sense disambiguation]]",
        "Shield": "It stops a [[Sword]].",
        "Arms": "[[Sword]] or [[Shield]] {{Several}}",
        (10, "Template:Several"): "<noinclude>Use it so.</noinclude><includeonly>__DISAMBIG__</includeonly>",
    }
    corpus = company_wiki(tmp_path, pages)
    assert sorted(corpus.names) == ["Shield", "Sword"]
    assert corpus.relations["categories"].labels == ["Word-sense disambiguation"]
    assert company_wiki(tmp_path, pages, "https://en.wikipedia.org/wiki/Main").names == ["Shield"]
