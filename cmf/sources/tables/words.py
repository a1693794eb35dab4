"""What headings and file names say. They are evidence beside the cells, never a rule on their own."""

import re
from functools import lru_cache


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The two ends of a link.
FIRST = _words(
    "source src from head subject subj child citing origin start subcategory sender follower "
    "quelle von de origen origine 源 起点"
)
SECOND = _words(
    "target tgt trg dst dest destination to tail object obj parent cited end recipient receiver followee followed "
    "ziel nach vers cible destino 目标 终点"
)
ORDINALS = _words("a b i j u v x y left right one two first second other")
# A column so headed holds another of the same things, whatever it calls them.
RELATIVE = SECOND | _words(
    "link linked friend follow following neighbor neighbour manager boss supervisor report mentor cite citation "
    "reference related similar see also reply depend dependency prerequisite broader partner next previous "
    "winner loser trustor trustee contact coauthor spouse father mother"
)

COUNTING = re.compile(r"(?i:num|number|no|nr)([\W_]+\w|[A-Z][a-z])")  # as in "Number of votes"
NO_HEADING = _words("column col field unnamed v x")  # Programs give such headings to columns that have none.
ID = _words("id uid uuid key idx index no nr num number code cod codigo código sku asin isbn identifier pk qid 编号")
NAME = _words(
    "name title label headline nom titre titel nombre titulo título nome titolo naam namn navn nazwa název nama judul "
    "название наименование назва 名称 标题 名前 이름 제목 题名 书名 片名 商品名 タイトル 상품명 제품명 도서명"
)
GIVEN_NAME = _words("first given fore")
NAME_PARTS = GIVEN_NAME | _words("last family sur")
OTHER_NAME = _words(
    "alt alternate alternative other original native common scientific botanical latin official "
    "english en fr es it pt ru ja jp zh cn ko 中文 英文"
)
ALIAS = _words("alias aliases synonym redirect aka nickname 别名")
TEXT = _words(
    "text body content description desc abstract summary overview plot synopsis bio biography definition gloss lyric "
    "beschreibung résumé descripción descrizione texte texto 描述 简介 介绍 説明 설명 소개 줄거리"
)
_CATEGORIES = (  # The surest come first.
    "category categories kategorie catégorie categoría categoria 类别 分类 카테고리 분류 "
    "genre 장르 tag schlagworte 标签 topic subject "
    "theme keyword class classes label group community cluster"
)
CATEGORY_ORDER = _CATEGORIES.split()
CATEGORY = frozenset(CATEGORY_ORDER)
_WEIGHTS = (  # the surest first
    "weight gewicht poids peso 权重 strength count rating overall score value frequency freq similarity confidence "
    "quantity qty amount menge anzahl bewertung quantité nombre cantidad calificación puntuación quantidade "
    "quantità 数量 评分 次数 play star point cnt sign w"
)
WEIGHT_ORDER = _WEIGHTS.split()
WEIGHT = frozenset(WEIGHT_ORDER)
TYPE = _words("relation rel predicate pred type property relationship edge interaction kind attribute 关系")
TIME = _words("year date time timestamp ts datetime day month created updated datum jahr année fecha")
REMARK = _words("note comment remark url uri href image email color colour")
NOT_A_STRENGTH = _words("distance dist length cost rank price age duration pvalue lat lon latitude longitude")
GRADE = _words("nota note voto")  # On a short scale, these are ratings. A nota is an invoice too.
UNIT = _words("unit units uom measure einheit unité unidad unidade unità 单位")

# A spreadsheet writes TRUE and FALSE in its user's language.
MARKS = _words("x ✓ ✔")
YES = MARKS | _words("1 1.0 true t yes y wahr ja vrai oui verdadero verdadeiro vero sí si sì sim истина да 是")
NO = _words("0 0.0 false f no n ✗ falsch nein faux non falso não nao ложь нет 否")
YES_OR_NO = YES | NO

# Those who choose things, and the things that they choose: numbered apart, however their numbers overlap.
CHOOSER = _words(
    "user customer buyer client member reader viewer listener visitor reviewer shopper session basket order "
    "transaction invoice cart playlist learner rater voter subscriber borrower "
    "kunde nutzer benutzer bestellung utilisateur commande usuario usuário cliente utente pedido ordine transacción "
    "transaccion transação transacao venta venda transaksi 用户 订单"
)
THING = _words(
    "item product movie film book song track artist album game article recipe business venue place restaurant "
    "video anime course app hotel asin isbn sku "
    "produkt artikel produit producto produto prodotto 商品 상품"
)
_OTHER = _words(
    "entity entities node vertex page paper document doc author word term concept col column field person people "
    "company supplier brand city country gene protein character actor team vector embedding question answer"
)

# The manual lists these words of files' names.
SETS = _words("cmty communities hyperedges")
PARTS = _words("train training test testing valid validation val dev part split chunk shard")

KNOWN = (
    FIRST | RELATIVE | ID | NAME | ALIAS | TEXT | CATEGORY | WEIGHT | TYPE | TIME | REMARK | CHOOSER | THING | _OTHER
)
KNOWN |= NOT_A_STRENGTH
KNOWN -= {"de", "see", "also", "no", "w"}  # alone, these are as likely to be data

_STANDARD = {
    "links": "link edges edge edgelist edge_list",
    "categories": "category",
    "category_parents": "category_parent categoryparents",
    "texts": "text",
    "aliases": "alias",
    "summaries": "summary",
    "entities": "entity nodes",
}
STANDARD = tuple(_STANDARD)
STANDARD_HEADINGS = {"categories": CATEGORY, "texts": TEXT, "aliases": ALIAS, "summaries": _words("summary")}


# In a script without spaces, a heading's last word is the one that says what the column holds.
_UNSPACED_ENDING = re.compile(rf"({'|'.join(sorted(word for word in KNOWN if word[0] >= '一' and len(word) > 1))})\b")
_DATA_TYPE = re.compile(r"(?i):(token|float|string|int|long|double|boolean)(_seq|\[\])?$")  # as in name:String


def _singular(word: str) -> list[str]:
    if word.endswith("id") and word[:-2] in KNOWN and word not in KNOWN | PARTS:
        return [word[:-2], "id"]
    if word.endswith(("name", "code")) and word not in KNOWN:
        return [word[:-4], word[-4:]]
    if word.endswith("s") and word[:-1] in KNOWN:
        return [word[:-1]]
    return [word]


@lru_cache(4096)
def words_of(heading: str) -> frozenset[str]:
    """Return the plain words of a heading such as 'FromNodeId', 'userid' or 'word_1'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _DATA_TYPE.sub("", heading[:200]))
    found = re.findall(r"[^\W\d_]+", _UNSPACED_ENDING.sub(r" \1", spaced.casefold()))
    found[1:-1] = [word for word in found[1:-1] if word != "de"]  # Within a heading it means "of", and not "from".
    return frozenset(part for word in found for part in _singular(word))


def with_singulars(found: frozenset[str]) -> frozenset[str]:
    singulars = {re.sub("ies$", "y", word).removesuffix("s") for word in found}
    return found | singulars | {re.sub("(?<=[rlnx])es$", "", word) for word in found}  # as in autores and boxes


def nouns_of(heading: str) -> frozenset[str]:
    """Return what a heading says its things are: 'movie' for 'source_movie_id'."""
    return words_of(heading) - (ID - THING) - FIRST - SECOND - ORDINALS - {"entity", "node", "vertex", "unnamed"}


def are_twins(first: str, second: str) -> bool:
    """Tell whether two headings are twins, as are 'Person A' and 'Person B', 'id1' and 'id2', or 'u' and 'v'."""
    if not first or not second or first == second:
        return False
    return words_of(first) - ORDINALS == words_of(second) - ORDINALS


def ordinals_in(heading: str) -> list[str]:
    """Return a heading's numbers and letters, by which 'id1' comes before 'id2', and 'Person A' before 'Person B'."""
    return re.findall(r"\d+|\b[ab]\b", heading.casefold().replace("_", " "))


def table_name(stem: str) -> str:
    """Return a table's name from its file's, so that 'Category Parents (1)' is category_parents."""
    name = re.sub(r"[\s,-]+", "_", re.sub(r"\s*\(\d+\)$", "", stem).strip().casefold())
    return next((table for table, others in _STANDARD.items() if name in others.split()), name)


def names_otherwise(said: frozenset[str]) -> bool:
    """Tell whether a heading's words speak of a thing's other name, as in 'original_title' and 'name_ru'."""
    return bool(said & NAME and said - NAME) and said - NAME <= OTHER_NAME


def names_choosers(heading: str) -> bool:
    """Tell whether a heading speaks of users, orders or baskets, which choose things."""
    return bool(words_of(heading) & CHOOSER)
