"""Where passwords, keys, tokens and card numbers stand in a text. Every pattern is bounded or linear."""

import re
from collections.abc import Iterator
from hashlib import blake2b
from itertools import islice, pairwise
from threading import Lock

import regex
from cachetools import LRUCache, cached

from stillroom.remember.random_tokens import random_tokens

Span = tuple[int, int]

SHORTEST_SECRET = 4
"""A shorter value turns up by chance, so its repeats are not looked for."""
_MOST_REPEATED = 20

# The slowest scans of a whole text use `regex`, which unlike `re` lets other threads run meanwhile.
_ISSUED = regex.compile(
    r"""(?<![\w-])(?:
        (?:sk|pk|rk)[-_](?=[\w-]{0,60}\d)[\w-]{12,} | sk-(?:proj|ant|live|test)-[\w-]{8,} | sk-[A-Za-z]{20,}
      | [sr]k_(?:live|test)_\w{8,} | whsec_\w{12,} | gh[pousr]_[A-Za-z0-9]{16,} | github_pat_\w{16,}
      | gl(?:pat|rt|ptt)-[\w-]{12,} | xox[a-z]-[\w-]{10,} | xapp-\d[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{12,}
      | AIza[\w-]{24,} | ya29\.[\w.-]{16,} | GOCSPX-[\w-]{12,} | (?:hf|npm|gsk|r8|shpat|dop_v1)_[A-Za-z0-9]{24,}
      | (?:pypi|xai|pplx|tvly)-[A-Za-z0-9][\w-]{28,} | SG\.[\w-]{16,80}\.[\w-]{16,} | hvs\.[\w-]{20,}
      | eyJ[\w-]{8,4000}\.[\w-]{8,8000}(?:\.[\w-]*)? | \d{8,10}:AA[\w-]{30,}
    )""",
    re.VERBOSE,
)
_KEY_BLOCK = re.compile(r"-{3,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-{3,5}")
_KEY_BLOCK_END = re.compile(r"END(?:(?<=---END)|(?<=--- END)) [A-Z0-9 ]{0,40}-{3,5}")
_KEY_BODY = re.compile(r"(?:\s|\\n)*(?:[A-Za-z0-9+/=]{16,}(?:\s|\\n)*)*[A-Za-z0-9+/]*=*")
_CARRIED = [
    (hint, re.compile(pattern, re.IGNORECASE))
    for hint, pattern in (
        ("://", r"://[^\s:/@]{0,100}:([^\s/]{1,200})@[\w\[]"),
        ("bearer", r"\bbearer\s{1,3}((?=[\w.~+/-]{0,40}\d)[\w.~+/=-]{8,})"),
        ("basic", r"authorization[\"']?:\s{0,3}[\"']?basic\s([\w+/=]{8,})"),
        ("hooks", r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})"),
        ("=", r"[?&](?:key|sig|signature|x-amz-signature|auth)=([\w%.+/=-]{16,})"),
        ("curl", r"\s(?:-u|--user)[ =][\"']?[^\s:]{1,60}:([^\s\"']{3,})"),
        ("mysql", r"\bmysql\w{0,8} [^\n]{0,120}? -p(\S{4,})"),
        ("sshpass", r"\bsshpass -p ?(\S{3,})"),
        ("identified by", r"identified by ['\"]([^'\"\n]{3,100})"),
    )
]
_DIGITS = re.compile(r"(?<![\w.,/-])\d(?:[ -]?\d){12,40}(?![\w-]|[.,]\d)")
_CARD_ISSUER = re.compile(r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7]|35|6\d)\d{14}(?:\d{3})?|3[47]\d{13}|3[0689]\d{12}")
_CARD_NAMED = re.compile(r"(?:credit|debit|bank|my) card|card (?:number|no)|\bvisa\b|mastercard|\bamex\b", re.I)
_OTHER_NUMBER = re.compile(
    r"\b(?:order|tracking|invoice|ticket|serial|imei|isbn|id|ref|reference)\b[^\d\n]{0,14}$", re.I
)
_NATIONAL_ID = re.compile(r"(?:\bssn\b|social security)[^\d\n]{0,24}(\d{3}[- ]?\d\d[- ]?\d{4})", re.IGNORECASE)

_HINTS = ("pass", "pw", "key", "token", "secret", "pin", "code", "cv", "cred", "login", "phrase", "combin", "contras")
_LABEL = regex.compile(
    r"""(?:(?P<phrase>pass[ _-]?phrase|(?:seed|recovery|secret)\ (?:phrase|words))
      | (?P<word>pass[ _-]?(?:words?|wd|wort)|mot\ de\ passe|contraseña|(?<![a-z])(?:pwd?|p/w))
      | (?P<digits>pass[ _-]?code|(?<![a-z])(?:pin(?:\ code|\ number)?|cv[vc]2?)
          |(?:door|gate|alarm|safe|lock|lockbox|garage|access|security|entry|unlock|backup|recovery|2fa|otp|keypad
             |verification|wi-?fi)\ (?:code|combination)|(?:code|combination)(?=\ (?:to|for)\ (?:the|my|our)[ ]
             (?:\w{1,12}\ )?(?:door|gate|alarm|safe|lock|garage)))
      | (?P<key>(?:api|access|secret|private|licen[sc]e|auth|encryption|signing|account|master|wi-?fi|wpa2?)[ _-]?key
          |secret|token|credentials?|(?<![a-z])(?:creds|pass|login))
      | (?P<weak>(?<![a-z])key))(?![a-z])""",
    re.IGNORECASE | re.VERBOSE,
)
_LINK = re.compile(
    r"""(?P<sign>["'*`\]]{0,2}[ \t]{0,3}(?:=>|:=|[:=：])\s{0,3})
      | (?:[ ](?:for|to|on|of|at|in|i|we|that|\()[^\n,;:=?!]{0,60}?|[ ]\w{1,12})??
        (?:(?:['’]s|[ ](?:is|was|are|ist|est|es|be|remains|reads|(?:changed|set|reset|updated)[ ]to))
           (?:[ ](?:now|still|just|currently|actually|simply|literally|always|set[ ]to|changed[ ]to))?[:,]?\s{1,3}
          |:\s{1,3})""",
    re.IGNORECASE | re.VERBOSE,
)
# In other languages no grammar is read: whatever looks like a password soon after its name is taken for one.
_FOREIGN_LABEL = regex.compile(
    r"""(?P<digits>验证码|驗證碼|暗証番号|인증번호|geheimzahl|пин-?код
        | (?<![a-z])pin(?=[^\x00-\u2e7f]|\ (?:ist|lautet|es|est)\ ))
      | 密[码碼钥鑰]|口令|パスワード|비밀번호|비번|암호|парол|كلمة\ (?:المرور|السر)|סיסמ|पासवर्ड|รหัสผ่าน|κωδικ
      | kennwort|passwort|wachtwoord|lösenord|adgangskode|salasana|hasło|jelszó|şifre|mật\ khẩu|kata\ sandi
      | contraseña|mot\ de\ passe|palavra-passe|\b(?:senha|clave|heslo|passord|mdp)\b
      | (?:password|token|key)(?=\ ?[^\x00-\u2e7f])""",
    re.IGNORECASE | re.VERBOSE,
)
_TYPED = re.compile(r"[!#-&*+./0-9=?-Z^_a-z~-]{4,200}")
_LOGGING_IN = regex.compile(
    r"\b(?:log(?:ged|s)?[ -]?[io]n|sign(?:ed)?[ -]?in|credentials|creds|user(?:name)?/pass\w*|zugangsdaten)s?\b", re.I
)
_NAME_AND_PASSWORD = re.compile(
    r"(?<![^\s(])(?P<name>[\w.@+-]{2,64})(?P<link> ?[/|] ?|:|,? (?:and|with|und) |, )(?P<password>[^\s/]{4,200})(?!\S)"
)
_ACCOUNT = re.compile(r"admin\w*|root|guest|.[^@]*@.+", re.IGNORECASE)
_STOP = re.compile(r"[.!?](?:\s|$)|[。！？]|(?<![:：])\n")
_REACH = 60
_LABEL_REACH = 500
"""A label that stands further than this from the end of a secret has nothing to add to it."""
_LONGEST_ASKING = 200
_BARE_ANSWER = 3
"""Words."""
_ASKING = re.compile(
    r"\b(?:whats?|enter|type|send|give|tell|share|provide|confirm|paste|need|have)\b[^.?!\n]{0,24}"
    r"\b(?:your|the) (?:[\w-]{1,20} ){0,2}$|\b(?:(?:and|now) (?:your|the)|which|what) (?:[\w-]{1,20} )?$",
    re.IGNORECASE,
)
_OF_ANOTHER_THING = re.compile(r" (?:manager|app|vault|tool|polic|rule|hash|librar|length|field|type|format)", re.I)
_PLAIN_ANSWER = re.compile(
    r"\s*+(?:(?:oh|ok|okay|ah|um+|sure|yes|yeah|well|sorry|it['’]?s|that['’]?s"
    r"|it is|it was|just|try|use|i think|i (?:use|used|set|chose|picked|went with))\b[, ]*+)*+"
    r"([^\W\d]{4,}+(?: [^\W\d]{3,}+){0,4}?)\s*+(?:[,.!(;]|-\s|$|for\b|everywhere)",
    re.IGNORECASE,
)
_EVASIONS = frozenset(("nope", "dunno", "later", "wait", "thanks", "forgot", "hmmm", "done", "nothing", "actually"))
_JUDGED = 200
"""A longer word is judged by its start, since it may hold a label every few characters."""
_VERSION = re.compile(r"\d\.\d")
_WORD = re.compile(rf"\S{{1,{_JUDGED}}}")
_VALUE = re.compile(rf"""["“]([^"”\n]{{1,200}})["”]|['‘]([^'’\n]{{1,200}})['’]|`([^`\n]{{1,200}})`|({_WORD.pattern})""")
_WHOLE_WORD = re.compile(r"\S{1,4000}")
_BEFORE = re.compile(r"(?<!\S)(\S{4,200}+) (?:is|as|was) (?:my|our|the) (?:[\w-]{1,20} ){0,2}$", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.,;!?](?:\s|$)|\n|$| (?:and|but|so|if|btw|lol|by the way|in case)\b| [-–—(]")
_SENTENCE_END = re.compile(r"[.;!?](?:\s|$)|\n|$")
_STAND_IN = re.compile(
    r"(?:[$<{%\[(]|\*+$|x+$|\.\.\.|your|my[_-]|os\.|process\.|self\.|req(?:uest)?\.|env\b|https?:|/|~/)"
    r"|[a-z_][\w.]*+[(\[]|[a-z_]++(?:\.[a-z_]++)+$|(?:\w*_)?(?:pass(?:word)?|token|secret|(?:api_?)?key)$",
    re.IGNORECASE,
)
_TERM = re.compile(
    r"(?:sha|aes|rsa|md|base|utf|oauth|argon|pbkdf|[hre]s|ed|v|wpa|ipv|gpt|http)-?[\d.]+(?:id|s)?|1password"
    r"|[\d,.]{1,7}\+?-?(?:[a-z]{1,2}|bits?|bytes?|char\w*|digits?|days?|hours?|minutes?|seconds?)|[A-Z]+(?:_[A-Z]+)+",
    re.IGNORECASE,
)
_ORDINARY_WORDS = """
    a an the my our your his her their its it this that these those in on at of for to with by from as not no none
    null nil true false undefined str string text int bool optional too very so also only never always being what
    wrong right correct incorrect invalid valid weak strong long short safe secure insecure secret private empty blank
    bad good fine ok okay old new same different simple easy hard complex important necessary mandatory sent set reset
    lost stolen forgotten kept written unknown gone here there below above unique random sensitive visible hidden
    something somewhere terrible awful broken due ready case-sensitive and or but if when is be"""
_ORDINARY = frozenset(_ORDINARY_WORDS.split())


def secret_spans(text: str) -> list[Span]:
    """The (start, end) of each secret, in order and not overlapping."""
    lowered = text.lower()
    found = [match.span() for match in _ISSUED.finditer(text)]
    found += (*_cards(text), *random_tokens(text), *_foreign(text), *_logins(text))
    if "PRIVATE KEY" in text:
        found += _key_blocks(text)
    if "ssn" in lowered or "social security" in lowered:
        found += (match.span(1) for match in _NATIONAL_ID.finditer(text))
    for hint, pattern in _CARRIED:
        if hint in lowered:
            found += (match.span(1) for match in pattern.finditer(text) if not _STAND_IN.match(match[1]))
    if any(hint in lowered for hint in _HINTS):
        hidden_to = 0
        for label in _LABEL.finditer(text):
            if label.end() + _LABEL_REACH > hidden_to:
                found += (spans := list(_labelled(text, label)))
                hidden_to = max([hidden_to, *(end for _, end in spans)])
    return _merged(found)


def answered_secrets(question: str, reply: str) -> list[Span]:
    """The secrets in a short reply that only the question before it gives away: "What is your PIN?" "4821"."""
    if len(reply) > _LONGEST_ASKING:
        return []
    ending = question[-_LONGEST_ASKING:]
    kinds = {label.lastgroup or "" for label in _LABEL.finditer(ending) if _is_asked_for(label)}
    alone = _PLAIN_ANSWER.match(reply) if kinds & {"word", "phrase"} else None
    words = alone[1].lower().split() if alone else []
    return ([alone.span(1)] if alone and _EVASIONS.isdisjoint(words) and _may_be_a_passphrase(words) else []) + [
        _trimmed(word)
        for word in _WORD.finditer(reply)
        if any(_looks_secret(word[0], kind, stated=True) for kind in kinds - {"weak"})
    ]


def _is_asked_for(label: regex.Match[str]) -> bool:
    text = label.string
    return bool(_ASKING.search(text, 0, label.start())) and not _OF_ANOTHER_THING.match(text, label.end())


def _may_be_a_passphrase(words: list[str], kind: str = "word") -> bool:
    """A sentence about a password has more ordinary words than a password has."""
    return sum(word in _ORDINARY for word in words) <= len(words) // (3 if kind == "phrase" else 4)


@cached(LRUCache(512), key=lambda text: blake2b(text.encode(errors="surrogatepass")).digest(), lock=Lock())
def spans_in_turn(text: str) -> tuple[Span, ...]:
    """A turn is scanned for its episodes, facts and summary, and again for those of the next. No text is kept here."""
    return tuple(secret_spans(text))


def secrets_after(previous: str, text: str) -> list[Span]:
    """All the secrets of a turn, with those that answer the turn before it or repeat one of that turn's."""
    values = {previous[start:end] for start, end in spans_in_turn(previous)[:_MOST_REPEATED]}
    if len(previous) <= _LONGEST_ASKING and _LOGGING_IN.search(text[:_LABEL_REACH]):  # "Logged in with Tulip44"
        words = (word for word in _WORD.finditer(previous) if _looks_secret(word[0], "word", stated=False))
        values.update(previous[slice(*_trimmed(word))] for word in words if len(previous.split()) <= _BARE_ANSWER)
    found = [*spans_in_turn(text), *answered_secrets(previous, text)]
    values.update(text[start:end] for start, end in found[:_MOST_REPEATED])
    for value in (value for value in values if len(value) >= SHORTEST_SECRET and value in text):
        found += (match.span() for match in re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.ASCII))
    return _merged(found)


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _key_blocks(text: str) -> Iterator[Span]:
    at = 0
    while begin := _KEY_BLOCK.search(text, at):
        end = _KEY_BLOCK_END.search(text, begin.end(), begin.end() + 8000) or _KEY_BODY.match(text, begin.end())
        at = end.end() if end else begin.end()
        yield begin.start(), at


def _cards(text: str) -> Iterator[Span]:
    for run in _DIGITS.finditer(text):
        before = text[max(0, run.start() - 40) : run.start()]
        if _CARD_NAMED.search(before):
            yield run.span()
        elif not _OTHER_NUMBER.search(before):
            # An expiry date or a security code may follow in the same run of digits.
            digits = ""
            for group in re.split("[ -]", run[0]):
                digits += group
                if len(group) < 3:
                    break
                if _CARD_ISSUER.fullmatch(digits) and _passes_luhn(digits):
                    yield run.span()
                    break


def _passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(number // 10 + number % 10 for number in weighted) % 10 == 0


def _rest_of_sentence(text: str, start: int) -> int:
    """How far a value may begin from the word that names it."""
    stop = _STOP.search(text, start, start + _REACH)
    return stop.start() if stop else start + _REACH


def _foreign(text: str) -> Iterator[Span]:
    for label in _FOREIGN_LABEL.finditer(text):
        end = _rest_of_sentence(text, label.end())
        for word in _TYPED.finditer(text, label.end(), end + 200):
            # Among unspaced characters, letters that follow "is" can only be the password itself.
            lead = text[label.end() : word.start()].strip()
            stated = len(lead) <= 4 and lead.endswith(("是", "为", "為", "成", "は", "는", "：", ":"))
            plain = stated and not label[0].isascii() and word[0].isalpha() and not _STAND_IN.match(word[0])
            if word.start() < end and (plain or _looks_secret(word[0], label.lastgroup or "word", stated)):
                yield _trimmed(word)


def _logins(text: str) -> Iterator[Span]:
    """The second half of "admin / hunter2", soon after a word for logging in."""
    for label in _LOGGING_IN.finditer(text):
        position, end = label.end(), _rest_of_sentence(text, label.end())
        while (pair := _NAME_AND_PASSWORD.search(text, position, end + 200)) and pair.start() < end:
            password, position = pair["password"].rstrip(".,;)"), pair.start("link")
            plain = "/" in pair["link"] and _ACCOUNT.fullmatch(pair["name"]) and password.lower() not in _ORDINARY
            if plain or _looks_secret(password, "word", stated=False):
                yield pair.start("password"), pair.start("password") + len(password)


def _labelled(text: str, label: regex.Match[str]) -> Iterator[Span]:
    """The value that a word such as "password" introduces or follows."""
    kind = label.lastgroup or ""
    if (link := _LINK.match(text, label.end())) and (value := _VALUE.match(text, link.end())):
        yield from _stated(text, kind, value)
    stop = _SENTENCE_END.search(text, label.end(), label.end() + 120)
    nearby = _WORD.finditer(text, label.end(), stop.start() + 1 if stop else label.end())
    reach = {"word": 8, "phrase": 8, "digits": 3, "key": 4, "weak": 1}[kind]
    for word in islice(nearby, reach) if text[label.end() : label.end() + 1] in " ,:?" else ():
        whole = _WORD.match(text, word.start()) or word
        # In "pin numpy to 1.26.4" the word is a verb, and no PIN has dots.
        if _looks_secret(whole[0], kind, stated=False) and not (kind == "digits" and _VERSION.search(whole[0])):
            yield _trimmed(whole)
    start = max(0, label.start() - 120)
    before = _BEFORE.search(text[start : label.start()]) if kind != "weak" else None
    if before and _looks_secret(before[1], kind, stated=False):
        yield start + before.start(1), start + before.end(1)


def _stated(text: str, kind: str, value: re.Match[str]) -> Iterator[Span]:
    quoted = value.lastindex != 4
    word = value[value.lastindex or 0]
    bare = word.strip(".,;:!?)*").lower()
    if _STAND_IN.match(word) and not (word[0] == "$" and _is_mixed(word) and not word.isupper()):
        return
    if _looks_secret(word, kind, stated=True):
        yield value.span(value.lastindex or 0) if quoted else _trimmed(value)
    elif kind in ("word", "phrase") and quoted:
        yield value.span(value.lastindex or 0)
    elif kind in ("word", "phrase") and len(bare) > 3 and not _TERM.fullmatch(bare):
        # Plain words are a password only where they cannot be the rest of a sentence about one.
        end = (_SENTENCE_END if kind == "phrase" else _CLAUSE_END).search(text, value.start(), value.start() + 300)
        words = text[value.start() : end.start()].lower().split() if end else []
        if end and not bare.endswith(("ed", "ly", "ing")) and _may_be_a_passphrase(words, kind):
            yield value.start(), end.start()


def _trimmed(word: re.Match[str]) -> Span:
    whole = _WHOLE_WORD.match(word.string, word.start()) if len(word[0]) == _JUDGED else None
    return word.start(), word.start() + len((whole or word)[0].rstrip(".,;"))


def _is_mixed(word: str) -> bool:
    marks = set(word)
    return any(map(str.isalpha, marks)) and (any(map(str.isdigit, marks)) or not marks.isdisjoint("!@#$%^&*+"))


def _looks_secret(word: str, kind: str, stated: bool) -> bool:
    word = word.strip(".,;:!?()\"'`“”‘’*")
    if len(word) < 3 or _STAND_IN.match(word.lstrip("$")) or _TERM.fullmatch(word) or "://" in word:
        return False
    if kind == "digits":
        return sum(map(str.isdigit, word)) >= (3 if stated else 4)
    if re.fullmatch(r"[\w.+-]{1,64}@[\w-]{1,64}\.[a-z.]{2,12}", word):
        return False
    if kind in ("word", "phrase"):
        return (_is_mixed(word) and len(word) >= (4 if stated else 6)) or (word.isdigit() and len(word) >= 5 - stated)
    least = {"key": 6 if stated else 10, "weak": 16}[kind]
    changes = sum(a.isdigit() != b.isdigit() or a.islower() != b.islower() for a, b in pairwise(word))
    return len(word) >= least and " " not in word and (_is_mixed(word) or changes >= 10)
