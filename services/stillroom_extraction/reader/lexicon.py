"""Classes of words. The rules find a sentence's parts by its structure, and then ask what class a part is of."""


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

TRADES = words("""nurse doctor teacher engineer developer dev programmer designer manager director lawyer solicitor
    attorney accountant architect analyst consultant scientist researcher professor lecturer student chef baker barista
    waiter waitress bartender driver pilot mechanic electrician plumber carpenter builder farmer midwife paramedic
    surgeon dentist vet pharmacist therapist psychologist physiotherapist radiographer librarian journalist editor
    translator firefighter officer soldier cashier clerk receptionist secretary administrator assistant technician
    locksmith welder florist hairdresser barber butcher tailor banker recruiter salesperson agent founder ceo cto cfo
    intern apprentice freelancer contractor captain lead head supervisor producer surveyor economist statistician
    physician optician caretaker cleaner carer worker auditor actuary principal postdoc
    paralegal notary judge barrister coach tutor trainer instructor illustrator animator photographer copywriter
    marketer broker trader underwriter bookkeeper courier trucker roofer joiner decorator landscaper machinist
    operator dispatcher inspector detective guard attendant steward curator archivist chemist physicist dietitian
    nutritionist counsellor counselor hygienist optometrist veterinarian anaesthetist psychiatrist realtor planner
    coordinator specialist executive strategist tester sysadmin interpreter reporter priest nanny servant""")
TRAITS = words("""deaf blind colourblind colorblind pregnant retired unemployed self-employed freelance gay lesbian
    bisexual queer trans transgender nonbinary asexual sober teetotal bilingual trilingual multilingual ambidextrous
    disabled adopted bald tall overweight underweight diabetic asthmatic dyslexic dyspraxic autistic epileptic
    coeliac celiac anaemic anemic bipolar arthritic neurodivergent immunocompromised claustrophobic introverted
    extroverted shy religious atheist agnostic muslim jewish christian catholic hindu buddhist sikh kosher halal
    nearsighted farsighted shortsighted male female remote homeless licensed certified qualified enrolled expecting
    breastfeeding intolerant lefthanded irish british english scottish welsh french german
    dutch spanish italian polish american canadian australian indian chinese japanese brazilian mexican swedish""")
LANGUAGES = words("""english french german spanish italian portuguese dutch polish swedish danish norwegian finnish
    czech greek hungarian romanian russian ukrainian turkish arabic hebrew persian hindi urdu bengali tamil chinese
    mandarin cantonese japanese korean vietnamese thai indonesian swahili catalan welsh""")
SERVICES = words("""strava duolingo tinder bumble hinge reddit twitter mastodon bluesky threads instagram tiktok
    facebook linkedin whatsapp telegram signal discord goodreads letterboxd pinterest snapchat twitch youtube gmail
    outlook excel photoshop figma zoom minecraft crossfit toastmasters parkrun mensa""")
"""What one joins, or spends the day in, without working or living there."""
DEPARTMENTS = words("""marketing sales engineering finance accounting accounts hr legal operations ops support product
    design research security management procurement logistics compliance qa devops team department division room
    floor building desk chapter step level plan tier""")
DIETS = words("vegan vegetarian veggie pescatarian pescetarian flexitarian omnivore carnivore keto paleo plant-based")
MARITAL = words("single engaged married divorced widowed separated")
COLOURS = words("""red orange yellow green blue purple violet pink brown black white grey gray silver gold beige teal
    navy turquoise maroon cream blonde ginger""")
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
ENDING = words("quit stop give_up drop cut_out ditch abandon cancel")
BEGINNING = words("start begin take_up pick_up resume restart")
WISHING = words("want hope plan aim intend mean try like love dream aspire look consider think")
CHOOSING = words("decide choose pick opt settle agree standardise standardize")
SETTING = words("""change set bump raise lower increase decrease reduce update move push reschedule postpone extend
    shorten cut drop switch rename bring shift relocate migrate double up cap delay adjust""")
LIFE_CHANGING = words("""learn become lose quit save buy move retire travel visit adopt marry graduate study run open
    launch publish climb emigrate relocate renovate pursue volunteer cut pay train apply pass renew book""")
"""Verbs whose plans outlast the conversation."""
MILESTONES = words("""graduate retire marry divorce resign adopt buy win pass fail break sprain injure tear hire promote
    diagnose elope emigrate publish launch found inherit sell grow raise bear study serve die give engage fire lay""")
"""Verbs whose past matters even with no date."""
COMMON_VERBS = words("""live work have love like hate enjoy prefer speak play teach study own use drive run coach need
    want eat drink keep volunteer manage commute cost start end close open expire take go train cook sing""")

TALKING = words("""think know see guess mean wonder agree disagree appreciate feel understand bet suppose believe
    realise realize notice hear say tell ask mention remember forget recall doubt suspect assume expect imagine wish
    reckon figure promise swear apologise apologize thank admit admire seem sound look wait mind care worry hope
    struggle confuse miss value cherish treasure relate respect support encourage remind inspire motivate matter
    deserve reflect question gather follow check explain describe answer reply type paste attach send show share
    include list misread misunderstand lie kid joke pretend dream talk chat discuss stand insist beg urge suggest
    recommend advise explore navigate debate hesitate focus ensure help let come consider prioritize prioritise
    repeat owe""")
"""Verbs of thinking, feeling and saying, which are about the conversation and not about the speaker's life."""
TINKERING = words("""try retry rerun restart reboot reinstall refresh reload click press copy test debug fix encounter
    face experience receive calculate compute solve verify confirm clarify review print log import call return throw
    handle implement add remove delete update edit modify enable disable configure install optimise optimize put""")
"""Verbs for the steps of a task at hand. They count only with a date."""
LIGHT = words("""be have do get go make take give put keep come find try use start stay let bring turn look need want
    set hold leave feel see spend end happen continue manage become push move work""")

VAGUE = words("""thing stuff something anything everything nothing someone anyone everyone somebody everybody nobody
    one ones other others lot lots bit ton bunch couple kind sort type way part side point end rest half deal matter
    idea thought question answer reply response problem issue trouble difficulty error bug warning exception mistake
    typo result output input message example case reason sense clue doubt concern feeling impression opinion view look
    try shot go chance option choice approach step suggestion advice tip feedback help hand info information detail
    explanation solution request favour favor sec break fun blast luck joy happiness peace love hope faith pride
    passion energy power strength courage confidence motivation inspiration encouragement support comfort positivity
    kindness gratitude purpose meaning impact difference change progress effort success challenge obstacle setback
    struggle journey path adventure experience opportunity possibility potential future past life world people person
    folks community memory vibe spirit heart soul mind head eye smile word story beauty magic freedom growth balance
    connection bond perspective lesson value dream goal plan mission priority focus attention best worst good great
    fault bad picture pic photo image place spot area situation level start sound news update touch mood emotion
    stress pressure calm creativity determination dedication enthusiasm excitement appreciation reminder self
    myself ourselves fact truth need use work activity process aspect element factor concept understanding insight
    code snippet function file line version attempt screenshot paragraph sentence text following above below task
    same next last first more most much many some any all both few enough plenty less today atmosphere feel pleasure
    honour honor blessing gift wish guy man bud dude bro ride hang hold grip ground track back round ups downs
    mess rush thrill kick boost escape outlet source reward achievement accomplishment milestone job project
    addition total cause schedule accuracy mastery diversity ambition skill talent event muse mix incident battle
    switch matter effect influence
    future goodness charm ease bonus treat beginning effort spark tone flow pace routine resource tool
    conversation chat talk discussion topic subject character implementation structure section content""")
"""Nouns that say nothing alone. A fact needs a word beyond them."""
EMPTY_MODIFIERS = words("""great good nice cool awesome amazing wonderful lovely fantastic incredible beautiful special
    new old big huge little small real whole own other same such few many much more most several some certain different
    tough hard rough quick brief simple similar important positive favourite favorite current main usual first last
    next recent entire super cute fun exciting interesting crazy wild busy perfect best better long bad""")
SETTINGS = words("""deadline timeout budget launch release limit port version region target rent salary meeting standup
    stand-up demo wedding flight appointment interview exam party ttl quota threshold size rate price fee date branch
    database server cluster repo repository office backend frontend api app service stack site project codebase team
    production prod staging retention interval window freeze kickoff conference lease""")
"""What "the" can introduce with no earlier mention, because it belongs to the speaker's work or diary."""
APPOINTMENTS = words("""appointment interview exam meeting flight deadline wedding party test surgery operation
    presentation call date trip launch demo conference concert game match race checkup check-up viva recital job
    shift""")
