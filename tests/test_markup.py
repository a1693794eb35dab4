import re
from collections import Counter

import mwparserfromhell
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cmf.corpus.tokens import MENTION, tokenize, words_of
from cmf.sources.files import File
from cmf.sources.wiki.markup import parser, visible
from cmf.sources.wiki.titles import ARTICLE, CATEGORY, Site
from cmf.sources.wiki.xml import Export

parse = parser(Site(language="en"))


@pytest.mark.parametrize(
    ("text", "links", "words"),
    [
        ("[[ Peru]] [[Peru ]] [[peru]] [[Peru#History|past]]", ["Peru"] * 4, "peru peru peru past"),
        ("[[apple]]s are '''gre'''at", ["Apple"], "apples are great"),
        ("{{Infobox country|capital=[[Lima]]|flag=Flag.svg|{{nested|size=big}}}} land", ["Lima"], "lima land"),
        ("[[File:Map.png|thumb|200px|Near [[Lima]]]] land", ["Lima"], "lima land"),
        ("<!-- [[A]] --><nowiki>[[B]]</nowiki><math>[[C]]</math><pre>[[D]]</pre> land", [], "land"),
        ("land<ref name=x>{{cite|url=http://a.b}} by [[Lima]]</ref><ref name=x /> sea", ["Lima"], "land lima sea"),
        ("<gallery>\nFile:One.jpg|In [[Lima]]\n</gallery>", ["Lima"], "lima"),
        ("land<includeonly>[[Lima]] sea</includeonly>s <includeonly>[[Peru]]", [], "lands"),
        ("-{zh-cn:[[Lima]];zh-tw:[[Peru]] other}- -{A|zh-hans:one; zh-hant:two}-", ["Lima", "Peru"], "lima one"),
        ("-{H;zh-cn|no}- -{from=>zh-tw:to}- -{zh-cn:-{in}-;zh-tw:out}- -{R|raw}- -{zh-cn:cut", [], "from in raw cut"),
        ("L''''Austria'''", [], "austria"),
        ("{{main|History of Peru}}", ["History of Peru"], "history of peru"),
        ("[[Lima|{{lang|es|x}} city]] [[de:Land]] [[:Category:Lands|lands]] [[#Top|top]]", ["Lima"], "city lands top"),
        ('{| class="wikitable"\n|-valign=top\n! style="color:red" | head\n| align=left| cell\n|}', [], "head cell"),
        ("[http://example.org/page site] <span style='x'>caf&eacute;</span>&nbsp;__NOTOC__", [], "site café"),
        (
            "[[Caf%C3%A9_&amp;_bar|here]] [[Alien: Resurrection|film]]",
            ["Café & bar", "Alien: Resurrection"],
            "here film",
        ),
    ],
)
def test_links_and_clean_words(text, links, words):
    page = parse(text)
    assert (page.links, " ".join(words_of(page.text))) == (links, words)


def test_categories_by_any_name_and_without_their_sort_key():
    page = parser(Site(language="zh"))(
        "[[分類:数学|S]][[category: 科学]][[Cat:x]] -{zh-cn:激光;zh-tw:雷射}- -{H|zh-cn:甲}-"
    )
    assert (page.categories, words_of(page.text, "zh")) == (["数学", "科学", "X"], ["激光"])


@pytest.mark.parametrize(
    ("site", "target", "title"),
    [
        (Site(language="tr"), "istanbul", "İstanbul"),
        (Site(), "ßx", "ßx"),
        (Site(), "თბილისი", "თბილისი"),
        (Site(case_sensitive=True), "iPod", "iPod"),
        (Site(), "e\u0301a\u200e_\u00a0b", "Éa b"),
    ],
)
def test_title_rules(site, target, title):
    assert site.resolve(target)[1] == title


@pytest.mark.parametrize(
    ("text", "language", "words"),
    [
        ("數學是研究数量的学科。", "zh", ["数学", "是", "研究", "数量", "的", "学科"]),
        ("東京の大学", "ja", ["東京", "の", "大学"]),
        ("ภาษาไทยง่าย น้ำ", "th", ["ภาษา", "ไทย", "ง่าย", "น้ำ"]),
        ("हिन्दी भाषा।", "hi", ["हिन्दी", "भाषा"]),
        ("L’acqua—È 1984 B2", "it", ["acqua", "è", "1984", "b2"]),
        ("IRMAK İzmir", "tr", ["ırmak", "izmir"]),
    ],
)
def test_words_in_any_script(text, language, words):
    assert words_of(text, language) == words


PIECES = [
    "[[",
    "]]",
    "{{",
    "}}",
    "|",
    "<ref>",
    "</ref>",
    "<!--",
    "-->",
    "<nowiki>",
    "</nowiki>",
    "<b ",
    ">",
    "-{",
    "}-",
    "\n",
    "{|",
    "|-",
]
PIECES += [
    "http://",
    "[//",
    "File:",
    "Category:",
    "a",
    " ",
    "&#1;",
    "&#x110000;",
    "%00",
    "main|",
    "__",
    "style=",
    '"',
    "''",
    MENTION,
    "数",
    ":",
    "#",
]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join))
def test_any_text_parses_and_every_link_keeps_its_place(text):
    page = parse(text)
    assert (tokenize([page.text]).ids < 0).sum() == len(page.links)
    assert not any("\n" in title for title in page.links + page.categories)


@pytest.mark.parametrize(
    "unit",
    ["[[a|", "{{a|[[b]]", "<ref>[[a]]", "<nowiki>", "<ref ", "<b ", "|style=", "__a", "-{", "&a", "[[File:a|{{b}}]]"],
)
def test_a_megabyte_of_unclosed_markup_ends_with_its_text_intact(unit):
    """At this size, anything quadratic would not end."""
    count = 10**6 // len(unit)
    assert words_of(parse(f"start {unit * count}{'}}]]</ref>' * 50_000}").text[:20])[0] == "start"


def their_links(site, text):
    resolved = (site.resolve(str(link.title.strip_code())) for link in mwparserfromhell.parse(text).filter_wikilinks())
    return {
        (ns, title)
        for ns, title, ordinary in resolved
        if title and (ns == ARTICLE or (ns == CATEGORY and not ordinary))
    }


@pytest.mark.parametrize(
    "name",
    [
        "ltgwiki-pages-articles.xml.bz2",
        "zhwiki-head.xml",
        "fandom-pico8.xml",
        "elwikivoyage-multistream.xml.bz2",
        "itwiki-articles.xml.gz",
    ],
)
def test_links_agree_with_mwparserfromhell_but_for_known_reasons(data, name):
    export, found = Export(File.at(data / "dumps" / name)), Counter()
    for page in [page for page in export if page.namespace == ARTICLE and not page.redirect][:250]:
        ours, theirs = parser(export.site)(page.text), their_links(export.site, page.text)
        mine = {(ARTICLE, title) for title in ours.links} | {(CATEGORY, title) for title in ours.categories}
        found["agree"] += len(mine & theirs)
        extra, missed = mine - theirs, theirs - mine
        if (
            extra
        ):  # it takes galleries as plain text, gives up on a link among unclosed tags or quotes, and knows no {{main}}
            loosened = re.sub(r"</?\w[^<>]*>|''+", "", visible(page.text), flags=re.IGNORECASE)
            extra -= their_links(export.site, loosened)
            extra -= {
                (ARTICLE, title)
                for note in re.findall(r"\{\{[^{}\[]*\}\}", page.text)
                for title in parser(export.site)(note).links
            }
        if missed:  # it reads links in blocks that MediaWiki does not parse, and in targets made by templates or tags
            missed &= their_links(export.site, re.sub(r"\[\[[^\]|]*[{<][^\]]*\]\]", "", visible(page.text)))
        assert (page.title, extra, missed) == (page.title, set(), set())
    assert found["agree"] > 50
