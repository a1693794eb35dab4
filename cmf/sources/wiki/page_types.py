"""How disambiguation pages and maintenance categories show themselves in a dump, where templates are unexpanded."""

import re

DISAMBIGUATION_TEMPLATE = re.compile(
    r"(?!需要|要|italic )"  # these ask for a link to be made clear, or style a title, in an ordinary article
    r"((.+ )?disambiguation( cleanup)?|disambig|disamb|hndis|geodis|numberdis|disambigua|desambig\w*"
    r"|homonymie|begriffsklärung|ujednoznacznienie|aimai|.*曖昧さ回避|.*消歧[义義]页?|消除歧[义義]"
    r"|неоднозначность|многозначность|동음이의|αποσαφήνιση|anlam ayrımı|rozcestník|förgrening|täsmennyssivu"
    r"|nozīmju atdalīšana|zeimeibu škiršona|пояснение|توضيح|פירושונים)"
)
SHORTHANDS = {"en": ("dab", "dis"), "nl": ("dp",)}  # On other wikis than Wikimedia's, these may mean anything.
DISAMBIGUATION_TITLE = re.compile(
    r" ?\((disambiguation|disambigua|desambiguación|desambiguação|homonymie|Begriffsklärung|значения"
    r"|曖昧さ回避|消歧[义義]|αποσαφήνιση|zeimeibu škiršona)\)$"
)
MAINTENANCE_TEMPLATE = re.compile(
    r"hidden ?cat(egory)?|(tracking|maintenance|stub|wikipedia|monthly clean[- ]?up) category"
    r"|categoria (nascosta|stub|lavoro)|catégorie cachée|wartungskategorie"
    r"|[隐隱]藏分[类類]|[追跟][踪蹤]分[类類]|隠しカテゴリ"
)
MAINTENANCE_TITLE = re.compile(
    r"^(All |Wikipedia )?([Aa]rticles|[Pp]ages) (with|without|needing|lacking|using|containing|to be|that|which|for) "
    r"|^(CS1 |Webarchive |Use (dmy|mdy) dates|Wikipedia:|Candidates for deletion)|(^| )[Ss]tubs?($| -)"
    r"|^Disambiguation$|[Dd]isambiguation (pages|categories)"
    r"|^(Voci|Pagine) (con|senza|da|che|non) |^Wikipédia:|^Википедия:"
    r"|小作品$|スタブ|^含有.*的[条條]目$|的[页頁]面$|[记記]事/|需要.*的[条條]目"
)
