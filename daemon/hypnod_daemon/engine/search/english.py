"""What keyword search knows of English, beyond what a stemmer can do."""

from __future__ import annotations

_STOP_WORDS = """
    a about above after again against all also am an and any are as at be because been before being
    below between both but by can could d did didn do does doesn doing don done during each few for
    from further had has have having he her here hers herself him himself his how i if in into is
    isn it its itself just ll m me more most my myself no nor not of on once only or other our ours
    ourselves own re s same shall she should so some such t than that the their theirs them
    themselves then there these they this those through to too until us ve very was wasn we were
    what when where which while who whom whose why with would you your yours yourself yourselves
"""

# "What did she buy?" is answered by "I bought…". Forms that are also other words, such as "left",
# "bit" and "rose", are not here.
_IRREGULAR = """
    become/became begin/began/begun bite/bitten blow/blew/blown break/broke/broken bring/brought
    build/built buy/bought catch/caught choose/chose/chosen come/came deal/dealt dig/dug
    draw/drew/drawn drink/drank/drunk drive/drove/driven eat/ate/eaten fall/fell/fallen feed/fed
    feel/felt fight/fought find/found fly/flew/flown forget/forgot/forgotten freeze/froze/frozen
    get/got/gotten give/gave/given go/goes/went/gone grow/grew/grown hang/hung hear/heard
    hide/hid/hidden hold/held keep/kept know/knew/known lead/led lend/lent lose/lost make/made
    mean/meant meet/met pay/paid ride/rode/ridden run/ran say/said see/saw/seen seek/sought
    sell/sold send/sent shoot/shot show/shown sing/sang/sung sit/sat sleep/slept speak/spoke/spoken
    spend/spent stand/stood steal/stole/stolen stick/stuck swim/swam/swum take/took/taken
    teach/taught tear/tore/torn tell/told think/thought throw/threw/thrown understand/understood
    wake/woke/woken wear/wore/worn win/won write/wrote/written
    child/children foot/feet man/men mouse/mice person/people tooth/teeth wife/wives woman/women
"""

STOP_WORDS = frozenset(_STOP_WORDS.split())
IRREGULAR_FORMS = {base: forms for base, *forms in (word.split("/") for word in _IRREGULAR.split())}
BASE_FORMS = {form: base for base, forms in IRREGULAR_FORMS.items() for form in forms}
