"""Finds secrets in text, by their own shape or by what stands before them.

It takes time linear in the text. Each expression starts at a literal and bounds or possesses its
repeats, and a value is judged by its start, so only one that is then removed is read to its end.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache

from hypnod._contract.secret_values import (
    NAME_ENDS,
    NAME_SUFFIX,
    Suspicion,
    is_code,
    is_no_word,
    is_random,
    is_stand_in,
    suspicion_of,
)

Span = tuple[int, int]
Finder = Callable[[str], Iterator[Span]]

_TOKENS = (
    r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",  # AWS
    r"gh[pousr]_[A-Za-z0-9]{30,}+",  # GitHub
    r"github_pat_\w{30,}+",
    r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}+(?:\.[\w-]++)*+",  # GitLab
    r"sk-(?=[\w-]{0,200}?[0-9A-Z])[\w-]{20,}+",  # OpenAI, Anthropic; not a long kebab-case name
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+",  # Stripe
    r"(?:xox[abcdeprs]|xapp)-[\w-]{10,}+",  # Slack
    r"AIza[\w-]{35,}+",  # Google
    r"ya29\.(?:\w\.)?[\w-]{20,}+",
    r"1//0[\w-]{30,}+",
    r"hf_[A-Za-z0-9]{30,}+",  # Hugging Face
    r"npm_[A-Za-z0-9]{36,}+",
    r"pypi-Ag[\w-]{40,}+",
    r"SG\.[\w-]{16,}+\.[\w-]{16,}+",  # SendGrid
    r"(?:SK|key-)[0-9a-f]{32}\b",  # Twilio, Mailgun
    r"[0-9a-f]{32}-us\d\d?\b",  # Mailchimp
    r"dapi[0-9a-f]{32,}+",  # Databricks
    r"(?:bot)?\d{8,10}:AA[\w-]{30,}+",  # Telegram
    r"[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}+",  # Discord
    r"pat\w{14}\.[0-9a-f]{64}",  # Airtable
    r"\w{14}\.atlasv1\.[\w=-]{40,}+",  # Terraform
    r"[\w~.]{3}\dQ~[\w~.-]{31,}+",  # Microsoft Entra
    r"AGE-SECRET-KEY-1[0-9A-Z]{50,}+",
    r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*+",  # JSON Web Token
)
# Other vendors' prefixes. Short as they are, they count only before something random.
_PREFIXES = (
    r"(?:whsec|gsk|r8|sk|re|ntn|secret|lin_api|lsv2_(?:pt|sk)|pcsk|shp(?:at|ca|pa|ss)|do[opr]_v1"
    r"|dckr_pat|sbp|sb_secret|glsa|glc|sntry[su]|figd|nfp|rubygems|pscale_(?:tkn|pw)|ops|phx|sq[up]"
    r"|bkua|rnd|vc[pk]|fw|napi|cfut)_"
    r"|(?:xai|pplx|tvly|nvapi|csk|fc|GOCSPX|PMAK|NRAK|xkeysib|sq0(?:atp|csp)|tskey|pul|pat-\w\w\d)-"
    r"|(?:hv[sbr]|dp\.(?:pt|st|sa|ct)|sl(?:\.u)?)\.|ATATT3|ATBB|AKCp|EAA[A-Z]"
)
_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/",
    r"discord(?:app)?\.com/api/(?:v\d\d?/)?webhooks/",
    r"(?:webhook|outlook)\.office(?:365)?\.com/webhook(?:b2)?/",
    r"hooks\.zapier\.com/hooks/catch/",
    r"hook\.[\w.]{0,12}make\.com/",
    r"maker\.ifttt\.com/[\w/-]{1,80}?/key/",
)
_KEY = r"[A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# Named in a sentence or in code, the first line has no key after it.
_KEY_FOLLOWS = r"(?=[ \t]{0,8}(?:[\r\n]|\\+[rn]|[\w-]{1,16}: )|\W{0,40}+[A-Za-z0-9+/]{24})"
_SAME_COMMAND = r"(?:[^\s|;&]{1,64} ){0,8}?"
_QUOTE = r"""\\?["'`]"""
_BARE = r"""(?:[^\s"'`\\]|\\(?![nrt"']))"""
_VALUE = (
    rf"""(?P<quote>{_QUOTE})(?P<quoted>(?:(?!(?P=quote))(?:\\.|.)){{1,512}}+)(?=(?P=quote))"""
    rf"|[“‘«](?P<typeset>[^\n”’»]{{1,256}}+)(?=[”’»])|(?:{_QUOTE})?(?P<bare>{_BARE}{{1,128}}+)"
)
_PARAMETER = r"""[\w.-]{1,64}=(?:\\?"[^"\n]{0,4096}+"(?=[,;\s"']|$)|[^\s,"'\\]++)"""

_ASSIGNMENT = (
    rf"(?i:(?:{NAME_ENDS}){NAME_SUFFIX})(?P<operator>(?:{_QUOTE}\]?|\*\*)?[ \t]{{0,24}}+"
    r"(?::[ \t]?(?:str|string|String)[ \t]?=|:=|=>|=(?!=)|[:：](?!:)(?:\*\*(?= ))?)[ \t]{0,24}+)"
)
_HEADER = (
    rf"(?i:authorization)(?:{_QUOTE}\]?)?[ \t]?(?:=>|[:=]|,(?= ?{_QUOTE}))"
    rf"[ \t]{{0,4}}+(?:{_QUOTE})?"
    r"(?:(?P<scheme>[A-Za-z][\w-]{1,23}+) (?=\S))?"
)
_SCHEMES = ("basic", "bearer", "token", "apikey", "api-key", "key", "bot", "negotiate", "ntlm")
_OPTION = (
    rf"(?i:\s--[a-z-]{{0,20}}?(?:pass(?:word|wd|phrase)?|secret|token|(?:api|access|secret)-?key)"
    rf"|aws_secret_access_key|identified by) |\s(?:-u|--user) [\"']?[^\s:]{{1,64}}:(?!\d+\b)"
    rf"|\b(?:mysql\w{{0,8}} {_SAME_COMMAND}-p|redis-cli {_SAME_COMMAND}-a "
    rf"|(?:sshpass|docker login) {_SAME_COMMAND}-p )"
)
_SENTENCE = (
    r"(?i)(?<![a-z])(?:(?P<spoken>pass(?:word|phrase|code)|pwd?|pin(?: code| number)?)"
    r"|(?:api|access|secret|licen[cs]e|private|encryption)[ _]key|token|secret"
    r"|passwort|kennwort|contraseña|mot de passe|senha|wachtwoord|пароль|密码|パスワード)"
    r"(?P<link>(?: (?:for|of|to|on|at|in)(?: [^\s,;]{1,40}+){1,5}?)?"
    r"(?P<verb>(?:['’]s| is| was| will be| has been)(?: now| still| just)?"
    r"(?: (?:set|reset|changed) to)?| ist| lautet| est| es| é| [—–-]):? "
    r"| to | ?[是为は] ?| )"
)
# What English says of a password, as opposed to what one is.
_DESCRIBES = (
    r"\w+(?:ed|ing|ly|[ai]ble|ive|less|ful|ous|[ao]ry|[ae]nt|ic|al|where)|(?:in|un)?(?:correct"
    r"|valid|secure|safe|known|set|clear|complete)|wrong|right|weak(?:er)?|strong(?:er)?|long(?:er)?"
    r"|short(?:er)?|empty|blank|fine|ok|okay|good|bad|old|new|stale|simple|easy|hard|complex|unique"
    r"|secret|private|random|same|hidden|shown|given|kept|sent|read|lost|gone|stolen|forgotten"
    r"|broken|written|chosen|taken|reset|ready|here|there|below|above|elsewhere|inside|mine|yours"
    r"|ours|what|where|enough|plain|plaintext|default|back|out|off|up|down|done|due|loose|high|low"
)
_GRAMMAR = (
    r"an?|the|not?|never|always|also|only|too|very|so|now|still|just|in|on|at|of|to|for|from|with"
    r"|by|as|and|or|but|if|when|than|that|this|it|its|is|are|was|be|my|your|our|their|you|we|they"
)
_CLAUSE_END = r"[.,;!)]*+(?:\s*$|[ \t]*\n)|[.,;!)]\s| (?:and|but|if|for|so|by the way|btw|[—–-]) "

# On first use, since a short-lived process meets few of them.
_compiled = cache(re.compile)


def finders_for(text: str) -> Iterator[Finder]:
    """Those that may find something. A cheap test rules most of them out for most texts."""
    lower = text.lower()
    return (finder for hint, finder in _FINDERS if _compiled(hint).search(lower))


def is_secret_literal(name: str, value: str) -> bool:
    """Whether a string, given in quotes or as a field, is a secret under this name."""
    suspicion, value = suspicion_of(name), value[:512]
    # The quote may have ended a string, as in input("Password: "), and not begun one.
    is_outside = value.startswith((" ", ")", ", ", "]"))
    if not suspicion or len(value) < 4 or is_outside or is_stand_in(value):
        return False
    if suspicion is Suspicion.FAINT:
        return is_random(value)
    if suspicion is Suspicion.FAIR:
        return is_no_word(value) or (len(value) >= 12 and " " not in value)
    # A form's label or message, such as "Enter your password".
    return not _compiled(r"(?i)\w (?:password|token)|(?:password|token) \w").search(value)


def _matching(shape: str, accepts: Callable[[str], object] = bool) -> Finder:
    """For a shape whose group `secret` is the secret."""

    def find(text: str) -> Iterator[Span]:
        for found in _compiled(shape).finditer(text):
            if accepts(found["secret"][:512]):
                yield found.span("secret")

    return find


def _following(lead: str, judge: Callable[[re.Match[str], re.Match[str]], Span | None]) -> Finder:
    """For a value after a lead. One that is let be is searched too, since it may hold the next."""

    def find(text: str) -> Iterator[Span]:
        position = 0
        while found := _compiled(lead).search(text, position):
            value = _compiled(_VALUE).match(text, found.end())
            span = judge(found, value) if value else None
            position = max(found.end(), span[1]) if span else found.end() - 1
            if span:
                yield span

    return find


def _said(value: re.Match[str]) -> str:
    return value[value.lastgroup or 0]


def _whole(value: re.Match[str], ends: str = "") -> Span:
    """Its span, to its real end, but without the punctuation of what it stands in."""
    if value["bare"] is None:
        return value.span(value.lastgroup or 0)
    start = value.start("bare")
    found = _compiled(rf"(?:(?!{ends or '$'}){_BARE})*+").match(value.string, start)
    word = found[0] if found else ""
    return start, start + len(word.rstrip(".,;)]}") or word)


def _name_before(lead: re.Match[str]) -> str:
    """The whole name whose end was found, with the ? or & before it in an address."""
    before = lead.string[max(lead.start() - 32, 0) : lead.start()]
    start = _compiled(r"(?i:\b(?:api|access|secret) )\Z|[?&]?(?<![\w-])[\w-]*+\Z").search(before)
    return (start[0] if start else "") + lead.string[lead.start() : lead.start("operator")]


def _assigned(lead: re.Match[str], value: re.Match[str]) -> Span | None:
    name = _name_before(lead)
    if value["bare"] is None:
        return _whole(value) if is_secret_literal(name, _said(value)) else None
    # In an address or a connection string, another parameter may follow.
    ends = "[&#]" if name.startswith(("?", "&")) else r";[A-Za-z ]{2,24}="
    given = _compiled(ends).split(value["bare"], maxsplit=1)[0]
    word, suspicion = given.rstrip(".,;)]}"), suspicion_of(name)
    if not suspicion or is_stand_in(word) or is_stand_in(given) or not word:
        return None
    is_tight = lead["operator"] == "="
    # As a shell sets it. There, even "Xk3(9fjw" and "my.old.dog" are no code.
    is_variable = is_tight and name.isupper() and not given.endswith((",", ")", "]", "(", "["))
    is_attribute = "." in word and _compiled(rf"(?i:{NAME_ENDS})$|\.[A-Z_\d]+$|\.\w+[(\[]").search(
        word
    )
    if is_code(given) and (is_attribute or not is_variable):
        return None
    # People make passwords of words, but no service makes a token so.
    is_type = _compiled(r"(?:[A-Z][a-z]{2,}+\d?){2,}").fullmatch(word)
    if is_type and not is_variable and _compiled(r"(?i)(?:token|key)$").search(name):
        return None
    if suspicion is Suspicion.FAINT:
        is_secret = is_random(word)
    elif word.isdigit() and suspicion is Suspicion.FAIR:
        is_secret = len(word) >= (8 if name.lower().endswith("token") else 4)
    else:
        # A plain word is a secret where a setting is made, and elsewhere a variable or prose.
        is_line = bool(
            ("_" in name if name.isupper() else ":" in lead["operator"] and "pass" in name.lower())
            and _compiled(r"[a-z]{6,}+[ \t]*+(?:[\r\n#]|$)").match(lead.string, lead.end())
            and (name.isupper() or not _compiled(_DESCRIBES).fullmatch(word))
        )
        is_setting = is_variable or (
            (is_tight or is_line)
            and suspicion is Suspicion.STRONG
            and not given.endswith((",", ")"))
            and not _compiled(rf"(?i)(?:\w+_)?(?:{NAME_ENDS})").fullmatch(word)
        )
        is_secret = is_no_word(word) or (is_setting and len(word) >= 4)
    return _whole(value, ends) if is_secret else None


def _credentials(lead: re.Match[str], value: re.Match[str]) -> Span | None:
    text, scheme, word = lead.string, lead["scheme"] or "", _said(value).rstrip(".,;)]}")
    if is_random(scheme):  # There is no scheme, and words follow.
        return lead.span("scheme")
    is_known = scheme.lower() in _SCHEMES
    if is_stand_in(word) or (is_code(_said(value)) and not (is_known and word[-1:].isalnum())):
        return None
    parameters = rf"{_PARAMETER}(?:, ?{_PARAMETER})*+"
    if scheme and (found := _compiled(parameters).match(text, lead.end())):
        return found.span()
    is_last = _compiled(rf"{_QUOTE}|\r?\n|$").match(text, value.end()) and word == _said(value)
    is_plain = is_known and is_last and not word.isupper() and len(word) >= 6
    is_odd = (is_no_word(word) and len(word) >= (6 if scheme else 8)) or (
        len(word) >= 16 and word.isalnum() and word.islower()
    )
    return _whole(value) if is_plain or is_odd or word.endswith("=") else None


def _argument(_: re.Match[str], value: re.Match[str]) -> Span | None:
    word = _said(value)
    is_secret = value["bare"] is None or (is_no_word(word) and not is_code(word))
    return _whole(value) if is_secret and not is_stand_in(word) else None


def _told(lead: re.Match[str], value: re.Match[str]) -> Span | None:
    word, is_spoken = _said(value).rstrip(".,;:!?)]}"), bool(lead["spoken"])
    is_stated = bool(lead["verb"]) or lead["link"].strip() in ("是", "为", "は")
    if not word or is_stand_in(word) or is_code(_said(value).rstrip(".")):
        return None
    if not is_stated:  # As in "log in with password hunter22", but not "pin numpy 1.26".
        is_password = lead[0].lower().startswith(("pass", "пар")) or lead[0].startswith("PIN")
        is_secret = is_no_word(word) and word[0].isalnum() and (is_password or is_random(word))
        return _whole(value) if is_secret and "=" not in word.rstrip("=") else None
    if is_no_word(word) or (is_spoken and value["bare"] is None):
        return _whole(value)
    if not is_spoken or (lead["verb"] or "").strip(" :—–-") in ("", "'s", "’s"):
        return None
    return _plain_password(lead)


def _plain_password(lead: re.Match[str]) -> Span | None:
    """Words that describe nothing: several that make no sentence, or one that stands alone."""
    describes, is_grammar = _compiled(_DESCRIBES).fullmatch, _compiled(_GRAMMAR).fullmatch
    phrase = _compiled(r"[a-z]{2,20}+(?:[ -][a-z]{2,20}+){1,11}+").match(lead.string, lead.end())
    if phrase and not any(map(is_grammar, words := _compiled("[ -]").split(phrase[0]))):
        if " " not in phrase[0]:
            is_secret = len(words) > 2 or (len(phrase[0]) > 10 and not any(map(describes, words)))
        else:
            is_secret = len(words) > (2 if lead["spoken"].lower() == "passphrase" else 3)
        if is_secret and not words[0].endswith(("ed", "ly", "ing")):
            return phrase.span()
    shape = rf"[^\W\d]{{4,40}}+(?={_CLAUSE_END})|[^\W\d]{{8,40}}+(?= (?:{_GRAMMAR}|please)\b)"
    word = _compiled(shape).match(lead.string, lead.end())
    if not word or is_grammar(word[0].lower()) or describes(word[0].lower()):
        return None
    return word.span()


def _is_given(value: str) -> bool:
    return not is_stand_in(value)


_FINDERS: list[tuple[str, Finder]] = [
    (
        "-----begin ",
        _matching(rf"(?s)(?P<secret>-----BEGIN {_KEY}{_KEY_FOLLOWS}.*?(?:-----END {_KEY}|\Z))"),
    ),
    (r"(?<!\S)\S{15}", _matching(rf"(?a)(?<![\w-])(?P<secret>{'|'.join(_TOKENS)})")),
    (
        r"[_.-][\w+=-]{20}|at[abt]{2}|akcp|eaa",
        _matching(
            rf"(?a)(?<![\w-])(?P<secret>(?:{_PREFIXES})[\w+=-]{{20,}}+(?:\.[\w-]{{20,}}+)?)",
            lambda value: is_random(max(_compiled("[_.-]").split(value), key=len)),
        ),
    ),
    ("://", _matching(r"://[^\s/:@]{0,256}:(?P<secret>[^\s/?#]{1,256})(?=@)", _is_given)),
    ("://", _matching(r"://(?P<secret>\w{20,256}+)(?=@)", is_random)),
    (
        "hook|ifttt",
        _matching(rf"(?:{'|'.join(_WEBHOOKS)})(?P<secret>[\w@/-]{{12,}}+)"),
    ),
    (
        "hooks?/",
        _matching(
            r"://[^\s\"'/]{1,128}+(?:/[\w.-]{1,32}+){0,6}?/(?:web)?hooks?/(?P<secret>[\w/-]{20,}+)",
            is_random,
        ),
    ),
    ("authorization", _following(_HEADER, _credentials)),
    (
        "bearer ",
        _matching(
            r"\b[Bb]earer (?P<secret>[\w.~+/=-]{16,}+)",
            lambda value: is_no_word(value) or value.endswith("="),
        ),
    ),
    (rf"(?:{NAME_ENDS})[^=:：]{{0,48}}+[=:：]", _following(_ASSIGNMENT, _assigned)),
    (r"\s-|_key |identified by", _following(_OPTION, _argument)),
    (
        "(?:pass(?:wor[dt]|phrase|code|e)|pwd?|pin|[ _]key|token|secret|kennwort|contraseña|senha"
        "|wachtwoord|пароль)['’ ]|密码|パスワード",
        _following(_SENTENCE, _told),
    ),
    (
        "cookie",
        _matching(
            rf"(?i:cookie)(?:{_QUOTE})?: ?(?:{_QUOTE})?"
            r"""(?P<secret>[\w.-]{1,64}=[^\s;"'\\]*+(?:; ?[\w.-]{1,64}=[^\s;"'\\]*+)*+)""",
            lambda pairs: any(len(pair.partition("=")[2]) >= 12 for pair in pairs.split(";")),
        ),
    ),
    (
        "</",
        _matching(
            r"(?i)<(?:password|passphrase|secret|api_?key)>(?P<secret>[^\s<]{4,256}+)(?=</)",
            _is_given,
        ),
    ),
]
