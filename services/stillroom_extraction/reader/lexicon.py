"""Classes of words that the grammar and several kinds of slot need. None of them decides what is worth keeping."""


def words(text: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in text.split())


def any_of(members: frozenset[str]) -> str:
    """A pattern for one of the words."""
    return "(?:" + "|".join(sorted(members, key=lambda word: (-len(word), word))) + ")"


FEMALE = words("""wife mother mum mom mummy mommy mama daughter sister girlfriend grandmother grandma granny gran nan
    nana aunt auntie niece fiancee fiancée stepmother stepmum stepmom stepdaughter granddaughter mother-in-law
    sister-in-law daughter-in-law ex-wife landlady goddaughter""")
MALE = words("""husband hubby father dad daddy papa son brother boyfriend grandfather grandpa grandad granddad uncle
    nephew fiance fiancé stepfather stepdad stepson grandson father-in-law brother-in-law son-in-law ex-husband
    godson""")
PETS = words("""dog cat puppy pup kitten pet rabbit bunny hamster parrot horse pony turtle tortoise snake gecko lizard
    ferret budgie goldfish labrador retriever terrier spaniel collie beagle poodle greyhound whippet corgi dachshund""")
ONE_OF_MANY = words("""friend colleague coworker co-worker cousin neighbour neighbor client customer teammate classmate
    student mate buddy pal relative""")
"""People of whom one has several, so that two sentences about "my friend" may be about two friends."""
RELATIONS = (FEMALE | MALE | PETS | ONE_OF_MANY) | words("""partner spouse child children kid baby toddler teenager
    twin sibling parent grandparent grandchild grandchildren grandkid in-laws family boss manager supervisor mentor
    mentee roommate flatmate housemate landlord doctor gp dentist therapist vet teacher tutor coach trainer advisor
    adviser accountant lawyer solicitor attorney cofounder co-founder assistant ex eldest youngest oldest""")
RELATION = rf"{any_of(RELATIONS)}s?\b"

DIETS = words("vegan vegetarian veggie pescatarian pescetarian flexitarian omnivore carnivore keto paleo plant-based")
_UP_TO_TWENTY = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty"""
NUMBERS = {word: number for number, word in enumerate(_UP_TO_TWENTY.split())}
NUMBERS |= {"thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}

_DAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
_MONTH_NAMES = "january february march april may june july august september october november december"
WEEKDAYS = _DAY_NAMES.split()
MONTHS = _MONTH_NAMES.split()
TIMES = frozenset(WEEKDAYS + MONTHS) | words("""second minute hour day week fortnight month year decade morning
    afternoon evening night weekend weekday weeknight today tonight tomorrow yesterday spring summer autumn fall winter
    time while moment ago daily weekly monthly lately recently nowadays age semester quarter am pm a.m. p.m.""")

LIKING = words("like love enjoy adore prefer fancy favour favor dig")
DISLIKING = words("hate dislike detest loathe despise")
COMMON_VERBS = words("""live work have love like hate enjoy prefer speak play teach study own use drive run coach need
    want eat drink keep volunteer manage commute cost start end close open expire take go train cook sing""")
