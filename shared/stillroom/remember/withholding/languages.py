"""Plain requests in German, Spanish, French and Chinese, for an embedder that knows only English.

Nothing here understands meaning. A request needs both a verb and a sign that it is about memory, and its subject is
found only where the user used the same words.
"""

from stillroom.remember.withholding.clauses import keys_of
from stillroom.remember.withholding.wording import pattern

CUE = pattern(
    r"verg[ie]ss|lösch|speicher|merk|olv[ií]d|borr|guardes|recuerdes|oubli|effac|enregistr|retiens|[忘删记存]"
    r"|unter\ uns|entre\ no|保密"
)
SPEAKER = pattern(r"\b(?:ich|wir|je|yo|tengo|estoy|vivo)\b|\bj'(?:ai|habite)|我")
EVERYTHING = pattern(
    r"""\balles\b.{0,12}\büber\ mich|\btodo\ (?:lo\ que\ sabes\ )?(?:de|sobre)\ mí\b
      | \btout\ ce\ que\ (?:tu\ sais|vous\ savez)\ (?:de|sur)\ moi|关于我的(?:一切|所有(?:信息|事情?|记忆))"""
)
_PLEASE = pattern(
    r"\b(?:bitte|por\ ?fa(?:vor)?|s'il\ (?:te|vous)\ pla[iî]t|stp|svp)\b|(?:请|麻烦|帮我)(?=[^,，]{0,400}[忘删不别])"
)
_OPENING = (
    r"(?:^|[,，;¿¡])[^\w\n,，;¿¡]*+(?:(?:ach|und|aber|also|oye|y|pero|mejor|bueno|et|mais|bon|alors|ok|ah|oh)\ )*"
)
"""An order opens its clause, which tells it from "I forget" and "don't forget"."""
_FORGET = pattern(
    rf"""{_OPENING}(?:vergiss|vergessen\ sie|olv[ií]da(?:te)?|olvide(?=\ lo\ que)|oubliez?)\b
      | \b(?:kannst|könntest)\ du\b.{{0,400}}\bvergessen\b|\b(?:puedes|podrías)\ olvidar
      | \b(?:tu\ peux|peux-tu|pouvez-vous)\ oublier
      | (?:^|[,，])[^\w\n,，]*+你?(?:把[^,，]{{1,20}})?忘(?:记|掉|了)"""
)
_DELETE = pattern(rf"{_OPENING}(?:lösche?|borra|effacez?)\b|删[除掉]")
_DO_NOT_KEEP = pattern(
    rf"""{_OPENING}(?:(?:speichere?|merke?\ dir)\b.{{0,400}}\bnicht|(?:das\ )?nicht\ speichern
      | no\ (?:lo\ )?(?:guardes|recuerdes)|n'enregistrez?\ pas|ne\ retiens\ pas)\b|(?:不要|别)(?:记|保存)"""
)
_BETWEEN_US = pattern(
    r"""\b(?:das|es)\ bleibt\ (?:aber\ )?unter\ uns|\bque(?:de|da)\ entre\ nosotr[oa]s
      | \b(?:gardez?\ (?:ça|cela)|(?:ça|cela)\ reste)\ entre\ nous|(?:[替帮为]我|请)保密"""
)
_TOLD = pattern(
    r"""\bwas\ ich\b.{0,400}\b(?:gesagt|erzählt|geschrieben)
      | \blo\ que\ (?:te\ )?(?:dije|cont[eé]|he\ (?:dicho|contado)|acabo\ de)
      | \bce\ que\ j.{0,16}\b(?:dit|dire|raconté)\b|(?:我|刚才|刚刚).{0,6}(?:说|告诉你|提到)过?的
      | \baus\ deinem\ (?:gedächtnis|speicher)|\bde\ t[ua]\ m[eé]mo(?:ria|ire)|你的记忆|记忆[中里]"""
)
_OF_THE_USER = pattern(r"\b(?:dass\ ich|das\ mit|que\ (?:tengo|soy|estoy)|lo\ de|que\ (?:je\ suis|j'ai))\b")
_MINE = pattern(r"\b(?:mein\w*|mis?|mon|ma|mes)\b|我的|我有")
_THAT = pattern(
    r"\b(?:das(?:\ nicht(?:\ speichern)?|\ wieder)?|es[ot]o?|lo\ guardes|ça|cela)\W*(?:$|,)|这件事|这个\W*$"
)
_NO_REQUEST = pattern(
    r"""\b(?:vergiss|vergessen\ sie)\b[^,]{0,400}\b(?:nicht|nie)|\b(?:nicht|nie)\ vergessen
      | (?:别|不要|不能|不会|没)忘|忘.{0,400}[吗嗎]|忘[记了][^,，。]{1,400}了(?!吧)|怎么|如何
      | \b(?:gefragt|demandé|einfach|stattdessen|lieber|dame|hazme|donne|plutôt|übersetz\w*|tradu\w+)\b|翻译|直接"""
)
_SUBJECT = pattern(
    r"""(?:\b(?:über|von|das\ mit|dass\ ich|sobre|lo\ de|que\ (?:tengo|soy|estoy|je\ suis|j'ai(?!\ dit))|sur
      | à\ propos\ de|mein\w*|mis?|mon|ma|mes)\b|关于|我的|我有)([^,，;]+)"""
)
_SMALL_WORDS = pattern(
    r"""\b(?:mein\w*|d(?:er|ie|as|en|em)|ein\w{0,2}|bin|habe?|wieder|gesagt|erzählt|geschrieben|vergessen|nicht|mis?
      | el|l[oae]s?|un[ae]?|de|mon|ma|mes|des|du)\b|\bl'|我的?|的?事情?|[忘删][记掉了除]|吧"""
)
_RELATIVE = pattern(
    r"""\b(?:mutter|vater|bruder|schwester|sohn|tochter|frau|mann|freund(?:in)?|[mp]adre|herman[oa]|hij[oa]|espos[oa]
      |marido|mujer|amig[oa]|[mp]ère|frère|s(?:œ|oe)ur|fils|fille|femme|mari|amie?)\b
      | [妈爸哥姐弟妹]|儿子|女儿|老婆|老公|朋友"""
)


def subject_of(sentence: str) -> str | None:
    """What a request names, which is empty for "what I just said". None if the sentence is no request."""
    bare = " ".join(_PLEASE.sub(" ", sentence).split())
    if _NO_REQUEST.search(bare):
        return None
    if _BETWEEN_US.search(sentence):
        return ""
    told, points = _TOLD.search(bare) or EVERYTHING.search(bare), _THAT.search(bare)
    if _DO_NOT_KEEP.search(bare):
        asks = told or points or _OF_THE_USER.search(bare)
    elif _FORGET.search(bare):  # without a "please", "forget that" and "forget my plan" mostly drop a subject
        asks = told or (_PLEASE.search(sentence) and (points or _MINE.search(bare))) or _OF_THE_USER.search(bare)
    else:
        asks = told and _DELETE.search(bare)
    if not asks:
        return None
    named = _SUBJECT.search(bare)
    return _SMALL_WORDS.sub(" ", _TOLD.sub(" ", named[1])).strip(" .!?。！？") if named else ""


def is_private(sentence: str) -> bool:
    """Whether a request may be about what comes with it, as "don't save this" is."""
    bare = " ".join(_PLEASE.sub(" ", sentence).split())
    return bool(_BETWEEN_US.search(sentence) or _DO_NOT_KEEP.search(bare)) and not _TOLD.search(bare)


def names(subject: str, clause: str) -> bool:
    """Whether the clause has most of the subject's words, and is about the same person."""
    keys = keys_of(subject)
    relatives = [set(_RELATIVE.findall(text.casefold())) for text in (subject, clause)]
    return 2 * len(keys & keys_of(clause)) > len(keys) and relatives[0] == relatives[1]
