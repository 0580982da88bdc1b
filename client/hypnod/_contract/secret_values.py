"""Tells a secret from the code and the words that can stand in its place.

Each test reads a name or a value of bounded length.
"""

from __future__ import annotations

import re
from enum import IntEnum
from itertools import pairwise

# What the name of a secret ends in. Most names that end so are not one: see `suspicion_of`.
NAME_ENDS = (
    "pass(?:word|wd|phrase|code|wort)?|pwd?|secret|token|key|pin|auth|credentials?|sig(?:nature)?"
)
# What may follow, as in DB_PASSWORD_2 or SECRET_KEY_BASE.
NAME_SUFFIX = r"(?:[_-](?:base|value|prod|production|staging|dev|test|old|new)|_?\d{1,2})?"

_NAME = rf"(?i)(.*?)({NAME_ENDS}){NAME_SUFFIX}"
_SECRET_KEY = (
    r"(?:api|access|secret|private|encryption|signing|master|licen[cs]e|auth|account|subscription)$"
)
_PLAIN_KEY = r"(?:pub|public|primary|foreign|partition|sort|cache|idempotency|object|row|s3)$"
_PLAIN_TOKEN = (
    r"(?:page|next|continuation|cancel|cancellation|max|num|per"
    r"|(?<![a-z])(?:[be]os|pad|unk|sep|cls))$"
)
_HAS_A_LOGIN = (
    r"(?:db|database|sql|pg|postgres|redis|mongo|rabbit(?:mq)?|ldap|smtp|mail|imap|ftp|ssh|vpn|wifi"
    r"|proxy|admin|root|user|login|auth|store|key)$"
)
_STANDARD = (
    r"(?i)argon2|sha-?(?:[13]|224|256|384|512)|md5|pbkdf2|blake[23]|(?:aes|rsa|[hre]s)-?\d{3,4}"
    r"|base(?:32|58|64)|utf-?(?:8|16)|oauth[12]|(?:ed|x)25519|x509|pkcs\d\d?|2fa"
    r"|(?-i:(?<=[a-z])V|_v)\d$"
    r"|(?:int|float|bytes|(?<![a-z])[uif])(?:8|16|32|64|128)(?!\d)"
)
_TYPE = (
    r"(?:[A-Z][a-z]*+\d{0,3}+)+"
    r"(?:Hash|Hasher|Digest|String|Str|Type|Field|Bytes|Array|Input|PrivateKey)"
)
_EXPRESSION = r"[&*!]?[A-Za-z_$][\w.:?$>-]*+(?:[(\[<{](?:.*[)\]>}(\[{,;]|[\w.]*+)|[?!]?\.\w+!)"
_REFERENCE = (
    r"\$(?:[({]|[A-Z_][A-Z0-9_]*+(?![a-z])|[a-z_]++\d?(?!\w)|[a-z]+[A-Z][a-z]+\b|\d$)|[<{]|#\{"
    r"|%[\w(]\w*[%)]|%s\b|\[[A-Z_]+\]|\\\$|(?:~|\.\.?)?/[a-z_.-]+(?:/|$)|\w+://|(?:[*.•…]+|[xX]+)$"
    r"|(?i:your[_ -])|[\w-]{0,12}(?:\*{3}|\.{3}|…)$"
)
_LITERAL = (
    r"(?i)true|false|yes|no|on|off|none|null|nil|undefined|required|optional"
    r"|str|string|bytes|bool|boolean|float|number|integer|varchar"
)


class Suspicion(IntEnum):
    """How strongly a name says that its value is secret."""

    NONE = 0
    # As with STRIPE_KEY: only if the value is random.
    FAINT = 1
    # As with `token` or `render_pass`, which have other meanings.
    FAIR = 2
    STRONG = 3


def suspicion_of(name: str) -> Suspicion:
    if not (parts := re.fullmatch(_NAME, name[-80:])):
        return Suspicion.NONE
    start, end = parts[1], parts[2].lower()
    before = start.rstrip("_- ").lower()
    is_word = not start[-1:].isalpha() or (start[-1].islower() and parts[2][0].isupper())
    if end == "key":
        if re.search(_SECRET_KEY, before):
            return Suspicion.STRONG
        is_setting = name.isupper() or start.endswith(("-", "?", "&"))
        is_plain = not is_word or re.search(_PLAIN_KEY, before)
        return Suspicion.FAINT if is_setting and not is_plain else Suspicion.NONE
    if end == "token":
        if re.search(_PLAIN_TOKEN, before):
            return Suspicion.NONE
        return Suspicion.STRONG if before else Suspicion.FAIR
    if end in ("pass", "pw", "pwd", "pin"):
        if re.search(_HAS_A_LOGIN, before):
            return Suspicion.STRONG
        return Suspicion.FAIR if is_word else Suspicion.NONE
    if end.startswith(("auth", "credential", "sig")):
        return Suspicion.FAINT if is_word else Suspicion.NONE
    return Suspicion.STRONG


def is_stand_in(value: str) -> bool:
    """Whether it only refers to a secret, as $DB_PASSWORD, <token> or a file's path do."""
    return bool(re.fullmatch(_LITERAL, value) or re.match(_REFERENCE, value))


def is_code(value: str) -> bool:
    """Whether it is a call, a look-up, an attribute or a type."""
    if re.fullmatch(_EXPRESSION, value) or re.fullmatch(_TYPE, value.rstrip(",;)?")):
        return True
    if re.match(
        r"(?:[a-z_]+|None)(?:\)[.:]|,[a-z_]+=)", value
    ):  # An argument, and what follows it.
        return True
    name = re.fullmatch(r"[&*]?[A-Za-z_]\w*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)++[,;)]*", value)
    return bool(name) and _digits(value) <= 2 and not _is_jumbled(value)


def is_random(value: str) -> bool:
    """Whether a machine seems to have made it up."""
    is_mixed = _digits(value) >= 2 and re.search(r"\d[A-Za-z]+\d|[A-Za-z\d]{16}", value)
    return len(value) >= 16 and " " not in value and bool(is_mixed or _is_jumbled(value))


def is_no_word(value: str) -> bool:
    """Whether it has digits, signs or capitals where no word, name or measure would."""
    if len(value) < 4 or re.fullmatch(r"\d{1,4}-[a-z-]+|\d{4}-\d\d-\d\d|\d+-\d+\+?", value):
        return False
    if re.fullmatch(r"[\d.]+(?:%|[mµn]?s|px|[kKMG]i?B)", value):
        return False
    if re.fullmatch(r"(?:[a-z]+_)+password\d|(?:[a-z]+_)*(?:token|key|tok|arg|val|param)\d", value):
        return False
    rest = re.sub(_STANDARD, "", value)
    return bool(re.search(r"\d|\w[!@#$%^&*+=]+\w|\w[@#$%^&]$", rest)) or _is_jumbled(value)


def _digits(value: str) -> int:
    return sum(map(str.isdigit, value))


def _is_jumbled(value: str) -> bool:
    """Capitals start the words of a name, so few of its small letters stand alone or in pairs."""
    humps = sum(a.islower() and b.isupper() for a, b in pairwise(value))
    return humps >= 3 and humps * 3 >= sum(map(str.islower, value))
