"""Chat spelling and contractions, written out so that the parser reads them."""

import re

_SPELLED = dict(
    pair.split("=")
    for pair in """i=I|im=I am|i'm=I am|iam=I am|ive=I have|i've=I have|i'll=I will|i'd=I would|we're=we are
    |we've=we have|weve=we have|we'll=we will|we'd=we would|they're=they are|they've=they have|you're=you are
    |you've=you have|he's=he is|hes=he is|she's=she is|shes=she is|it's=it is|that's=that is|thats=that is
    |what's=what is|whats=what is|where's=where is|when's=when is|who's=who is|he'll=he will|she'll=she will
    |can't=can not|cant=can not|cannot=can not|won't=will not|wont=will not|ain't=am not|let's=let us|lets=let us
    |gonna=going to|wanna=want to|gotta=have to|tryna=trying to|imma=I am going to|dunno=do not know|idk=I do not know
    |u=you|ur=your|r=are|pls=please|plz=please|bc=because|cuz=because|coz=because|w/=with|w/o=without|abt=about
    |yr=year|yrs=years|hrs=hours|mins=minutes|wk=week|wks=weeks|tmrw=tomorrow|tmr=tomorrow|tomoz=tomorrow|tonite=tonight
    |yday=yesterday|rn=right now|atm=at the moment|bday=birthday|fav=favourite|fave=favourite|luv=love|rly=really
    |bf=boyfriend|gf=girlfriend|appt=appointment|ppl=people|tho=though|y/o=years old|nite=night|biz=business
    |fam=family|prob=probably|prolly=probably|def=definitely|n=and|&=and|@=at""".replace("\n    ", "").split("|")
)
_DENIABLE = "do does did is are was were have has had would could should must"
_SPELLED |= {verb + ending: f"{verb} not" for verb in _DENIABLE.split() for ending in ("n't", "nt")}
_WORD = re.compile(r"(?<![\w'./@&-])(?:w/o?(?!\w)|y/o|[&@](?= )|[A-Za-z]+(?:'[a-z]+)?(?![\w/@&-]|\.\w))")
_NOISE = re.compile(
    r"[\U0001f000-\U0001faff\u2600-\u27bf\ufe0f\u200d]|\*+|(?<!\S)[:;]-?[()DPp](?!\w)"
    r"|\b(?:lol|lmao|ha(?:ha)+|hehe|tbh|ngl|imo|imho|fwiw|omg|smh|ugh|um+|uh+|kinda|sorta)\b,?",
    re.IGNORECASE,
)
_WHOSE_NAME = re.compile(r"\b([Mm]y [a-z]+[^s'])s(?= name\b)")
_HAS = re.compile(r"(?:'s|(?<=he) is)(?= (?:just |always |never |already )?(?:been|got|had|moved|started|gone|quit)\b)")
_IS = re.compile(
    r"(?:'s(?= (?:an?|the|not|in|on|at|from|called|named|allergic|now|also|turning|getting|going|moving|studying)\b"
    r"| \d+\W*$| \w+ing (?:an?|the|to|in|at|for|on)\b)|(?:(?<=\b[Nn]ame)'|(?<=\b[Mm]y name))s(?= (?!are|is)))"
)


def written_out(text: str) -> str:
    if text.isupper() and text.count(" ") > 2:
        text = text.lower()
    text = _WHOSE_NAME.sub(r"\1's", text) if "s name" in text else text
    text = _WORD.sub(_respelled, _NOISE.sub(" ", text))
    return " ".join(_IS.sub(" is", _HAS.sub(" has", text)).split())


def _respelled(word: re.Match[str]) -> str:
    # Capitals mark a name: the language R, an RN.
    if word[0].isupper() and word[0] not in ("IM", "I'M"):
        return word[0]
    return _SPELLED.get(word[0].lower(), word[0])
