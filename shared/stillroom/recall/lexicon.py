"""Word lists that matching rests on. Changing one changes stored terms, and so calls for a reindex."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP_WORDS = _words("""
    a about above after again all also am an and any are as at be because been before being both but by can could d
    did didn do does doesn doing don during each for from had has have having he her here hers herself him himself
    his how i if im in into is isn it its itself ive just ll m me might more most my myself of off on once only or
    other our ours out over own re s same she should so some such t than that the their theirs them themselves then
    there these they this those through to too u under until up us ve very was wasn we were what when where which
    while who whom whose why will with would you your yours yourself
""")

SMALL_TALK = _words("""
    hi hii hello hey heya hiya yo howdy greetings morning mornin afternoon evening night goodnight bye goodbye cya
    thanks thank thx ty ta cheers appreciate appreciated welcome please pls sorry
    ok okay k kk alright yes yeah yeh yep yup no nope nah sure np lol lmao haha hahaha hehe hm hmm oh ah aw wow um uh
    cool great nice good fine perfect awesome excellent gotcha understood noted
    hola gracias adiós adios vale bonjour salut merci hallo danke tschüss ciao grazie olá obrigado obrigada
    привет спасибо пока 你好 您好 谢谢 謝謝 好的 再见 こんにちは ありがとう ありがとうございます 안녕하세요 감사합니다
""")
"""Greetings, thanks and acknowledgements."""

SMALL_TALK_PHRASES = (
    "how are you doing", "how are you", "how is it going", "how's it going", "what's up", "see you", "talk to you",
    "talk soon", "take care", "got it", "will do", "makes sense", "no problem", "no worries", "sounds good",
    "sounds great", "of course", "all right", "you're welcome", "you are welcome", "my pleasure", "have a good day",
    "have a great day", "have a nice day", "how can i help", "how may i help", "how can i assist", "glad to help",
    "happy to help", "glad i could help", "let me know if you need anything else", "is there anything else",
    "let me know if you have any other questions", "i can help with", "i can help you with", "that helps",
    "that helped", "for your help", "for the help", "i see",
)  # fmt: skip

SMALL_TALK_PADDING = _words("a again all and everyone i is it later lot much s so soon that there today too very you")
"""Words that add nothing beside small talk, though alone they may ask something."""

FIRST_PERSON = _words("i im ive me my mine myself we our us")
SECOND_PERSON = _words("you your yours yourself u ur")
TIME_WORDS = _words("""
    yesterday today tonight tomorrow ago last next recently lately since week weeks weekend month months year years
    monday tuesday wednesday thursday friday saturday sunday january february march april june july august september
    october november december mondays tuesdays wednesdays thursdays fridays saturdays sundays weekends
    tmr tmrw tonite yday
""")

ASKED_BY = {
    "name": "name called",
    "age": "age old",
    "birthday": "birthday born",
    "residence": "live home based",
    "origin": "born hometown",
    "employer": "work employer company",
    "occupation": "work job profession occupation",
    "marital_status": "married",
    "diet": "diet eat food",
    "allergy": "allergy allergic food",
}
"""Words that find a fact by its predicate, however it was put: "Moved to York" says where someone lives."""

IRREGULAR = dict(
    pair.split(":")
    for pair in _words("""
        ate:eat eaten:eat became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring
        built:build came:come caught:catch children:child chose:choose chosen:choose drank:drink drawn:draw drew:draw
        driven:drive drove:drive fallen:fall fed:feed feet:foot fell:fall felt:feel flew:fly flown:fly forgot:forget
        forgotten:forget fought:fight found:find gave:give given:give gone:go got:get gotten:get grew:grow grown:grow
        heard:hear held:hold hung:hang kept:keep knew:know known:know learnt:learn led:lead lent:lend lost:lose
        made:make meant:mean men:man met:meet paid:pay ran:run ridden:ride rode:ride said:say sang:sing sat:sit
        saw:see seen:see sent:send shot:shoot slept:sleep sold:sell spent:spend spoke:speak spoken:speak stole:steal
        stolen:steal stood:stand sung:sing swam:swim taken:take taught:teach teeth:tooth thought:think threw:throw
        thrown:throw told:tell took:take went:go woke:wake women:woman won:win wore:wear worn:wear written:write
        wrote:write
    """)
)
"""English forms that a suffix stemmer cannot join."""

LANGUAGE_SIGNS = {
    "danish": _words("jeg ikke og af hvad hvor mit meget"),
    "dutch": _words("ik het een niet mijn van zijn voor heb"),
    "finnish": _words("minä olen että ei ja minun mutta kanssa"),
    "french": _words("je le les une est pas mon dans avec et des du suis"),
    "german": _words("ich und nicht ist das der dem auf mein meine mit ein eine habe"),
    "hungarian": _words("egy és hogy nem az vagyok"),
    "italian": _words("il che di sono mio mia della gli ho nel"),
    "norwegian": _words("jeg ikke og av hva hvor mitt mye"),
    "portuguese": _words("eu não uma meu minha com os em que"),
    "romanian": _words("și sunt este în pentru meu"),
    "spanish": _words("el los las una que mi es en por tengo estoy"),
    "swedish": _words("jag och inte är att mitt på"),
    "turkish": _words("bir ben benim için çok değil bu"),
}
"""Function words that give away a language written in Latin letters. The keys name Snowball stemmers."""
