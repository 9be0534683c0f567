"""The slots that every extractor names alike, so that one's facts repeat and replace another's."""

import re

USER = "user"
"""The subject of an unnamed user's own facts. A named speaker's is the name, a relative's "user's sister"."""

SINGLE_VALUED = {
    "name": "what the subject is called",
    "age": "age in years",
    "birthday": "date of birth",
    "residence": "the place where the subject lives now",
    "origin": "where the subject comes from",
    "employer": "the organisation that the subject works for now",
    "occupation": "job title or trade",
    "marital_status": "single, engaged, married, divorced or widowed",
    "diet": "vegan, vegetarian, pescatarian and the like",
    "location": "where a thing is, or where it runs",
    "value": "the value of a setting, price, date or limit that is itself the subject",
}
"""Predicates that hold one value at a time, and what each means."""

MANY_VALUED = {
    "likes": "a taste; negated for a dislike",
    "has": "a possession, pet or relative",
    "does": "a hobby, habit, food or tool in use",
    "allergy": "an allergy or intolerance",
}
"""Predicates that take their value as a suffix, as in `likes:jazz`, which keeps a slot small."""

_WORD = re.compile(r"[^\W_]+(?:[.'’-][^\W_]+)*[+#]*")


def normalised(text: str) -> str:
    """Lower-case words, with no punctuation around them."""
    return " ".join(_WORD.findall(text.casefold().replace("’", "'")))


def about(predicate: str, value: str) -> str:
    """The predicate of one value among many."""
    return f"{predicate}:{value}"
