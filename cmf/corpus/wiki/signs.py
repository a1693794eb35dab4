"""How disambiguation pages and maintenance categories show themselves in a dump, where templates are unexpanded."""

import re

DISAMBIGUATION_TEMPLATE = re.compile(
    r"(.+ )?disambiguation( cleanup)?|disambig|disamb|dab|dis|hndis|geodis|numberdis|disambigua|desambig\w*|homonymie"
    r"|begriffsklärung|dp|ujednoznacznienie|aimai|.*曖昧さ回避|.*消歧[义義]页?|消除歧[义義]|неоднозначность|многозначность"
    r"|동음이의|αποσαφήνιση|anlam ayrımı|rozcestník|förgrening|täsmennyssivu|nozīmju atdalīšana|zeimeibu škiršona"
    r"|пояснение|توضيح|פירושונים"
)
DISAMBIGUATION_TITLE = re.compile(
    r" ?\((disambiguation|disambigua|desambiguación|desambiguação|homonymie|Begriffsklärung|значения|曖昧さ回避|消歧[义義]"
    r"|αποσαφήνιση|zeimeibu škiršona)\)$"
)
MAINTENANCE_TEMPLATE = re.compile(
    r"hidden ?cat(egory)?|(tracking|maintenance|stub|wikipedia|monthly clean[- ]?up) category|categoria (nascosta|stub|lavoro)"
    r"|catégorie cachée|wartungskategorie|[隐隱]藏分[类類]|[追跟][踪蹤]分[类類]|隠しカテゴリ"
)
MAINTENANCE_TITLE = re.compile(
    r"^(All |Wikipedia )?([Aa]rticles|[Pp]ages) (with|without|needing|lacking|using|containing|to be|that|which|for) "
    r"|^(CS1 |Webarchive |Use (dmy|mdy) dates|Wikipedia:|Candidates for deletion)|(^| )[Ss]tubs?($| -)|[Dd]isambiguation"
    r"|^(Voci|Pagine) (con|senza|da|che|non) |^Wikipédia:|^Википедия:|小作品$|スタブ|^含有.*的[条條]目$|的[页頁]面$|[记記]事/|需要.*的[条條]目"
)
