"""The words without which a sentence is no request to forget, and those that show it to be something else.

The heads judge only what passes here, which spares nearly every turn an embedding and keeps their slips harmless.
"""

import re


def pattern(source: str) -> re.Pattern[str]:
    """An apostrophe in the source may be straight, curly or missing."""
    return re.compile(source.replace("'", "['’]?"), re.IGNORECASE | re.VERBOSE | re.MULTILINE)


_NOT = r"""(?:(?:do|did|does|wo|should|is|was|must)n't|never|not|no|none|nothing|without|stop|skip|pause|refrain|revoke
    | switch\w*\ off)(?!\ have\b(?!\ (?:\w+\ ){1,3}(?:saved|stored|kept|remembered)))"""
_KEEPING = r"""(?:remember\w*|memor\w+|retain\w*|stor(?:e|ed|ing)|sav(?:e|ed|ing)|keep\w*(?!\w|\ \w+ing)|kept|record\w*
    | log(?:ged)?|tak(?:e|ing)\ notes|persist|file|(?:hold|hang)\w*\ on\ ?to|(?:bring|brought)\ (?:\w+\ )?up
    | writ(?:e|ing|ten)\ (?:\w+\ )?down|(?:make\ a\ note|your\ notes)\b
    | my\ profile|(?:you|u)\ (?:to\ )?know\w*(?!\w|,)|(?:you|u)\ to\ have|learn\ anything)"""
_FROM_MEMORY = r"""(?:from|out\ of|off)\ (?:(?:your|ur)\ (?:[\w-]+\ )?(?:memory|mind|records?|notes|head|system)
    | memory|storage|(?:the\ |my\ )?record|my\ profile
    | what(?:ever)?\ (?:you|u)(?:'ve)?\ (?:know|sav|stor|remember|got|have|keep)\w*)"""
_TOLD = r"""(?:(?:told|tell|telling|gave|given|showed)\ (?:you|u|ya)|asked\ (?:you|u)\ about
    | i\ (?:\w+\ ){0,2}(?:said|mentioned|shared|typed|wrote|pasted|confessed|admitted|revealed|blurted)
    | my\ (?:last|previous|earlier)\ message)"""
_AGAINST_KEEPING = rf"""\b(?:{_NOT}[ -](?:[\w-]+\ ){{0,7}}{_KEEPING}|{_FROM_MEMORY}
    | amnesia|memory\ hole|slip\ (?:your|ur)\ mind|off\ (?:the|your)\ books|in\ one\ ear|no\ (?:trace|recollection)
    | (?:act\ like|pretend|say|conversation|chat)\ (?:\w+\ ){{0,5}}never\ happened|(?:not|n't)\ mine\ to\ (?:share|tell)
    | un-?(?:remember|save|know|learn|say|said|record|hear|see|tell)\w*|(?:keep|remember|save|store)\ no(?:ne|thing)
    | (?:rather|prefer)\ (?:that\ )?(?:you|u)\ (?:didn't|did\ not|not)
    | (?:pretend|act\ like|as\ if|as|make\ it\ so)\ (?:\w+\ ){{0,3}}(?:never|didn't|don't\ know)
    | (?:shouldn't|should\ not|never\ should|should\ never)\ have\ (?:told|said|given|typed|shared|mentioned|come)
    | (?:you|u)\ (?:never|didn't)\ heard?\ (?:it|that|this)
    | wish\ i\ (?:hadn't|had\ not|never)|between\ (?:us|you\ and\ me|ourselves)|in\ (?:strict\ )?confidence
    | confidential\w*|privately|private\ mode|incognito|(?:chat|conversation|session)\ only
    | (?:(?:just|only)\ (?:for|in)|leave|further\ than)\ this\ (?:chat|conversation|session))\b"""

AGAINST_KEEPING = pattern(_AGAINST_KEEPING)
FORGET = pattern(
    r"\b(?:forget(?:ting)?|forgt|foget|froget|forgot(?:ten)?|erased?|wiped?|purged?|scrub(?:bed)?|expunged?|shred)\b"
)
REMOVE = pattern(
    r"""\b(?:del|deleted?|delte|delet|deleet|remve|removed?|discard|get\ rid|clear|drop(?:ping)?
      | redact|scrap|ditch|withdrawn?|retract|dispose|destroy|vanish|(?:rub|cross|blot)\ (?:\w+\ )?out
      | strike|struck|flush|lose|gone|nuke|zap|bin
      | reset|undo|(?:chuck|throw|take)\ (?:\w+\ )?(?:away|out)|let\ go)\b"""
)
OF_MEMORY = pattern(
    rf"""{_AGAINST_KEEPING}
      | \b(?:{_TOLD}|memory|(?:you|u)(?:'ve)?\ (?:\w+\ )?(?:know|saved?|stored?|remember|noted)|about\ me|every\ mention
      | (?:is|be|gets?)\ (?:stored|remembered)
      | (?:you|u)\ have\ on|(?:don't|do\ not)\ tell\ (?:anyone|anybody|a\ soul))\b"""
)
"""Shows that a "delete" is about memory, and that a clause beside a request belongs to it."""

HINT = pattern(
    r"""\b(?:(?:your|ur)\ (?:\w+\ )?(?:memory|brain|head|notes|end)|(?:you|u)\ (?:to\ )?(?:not\ )?know
      | stored|saved|written\ down|my\ file|(?:come|pop)\w*\ up|shouldn't\ have|wish\ (?:you|u)|erasure|deletion)\b"""
)
"""Words that are common in other sentences too. With only these, a request is faint."""

UNMISTAKABLE = pattern(
    r"""\b(?:pretend\ (?:that\ )?i\ (?:never|didn't)|off\ the\ record(?=\W*$)|(?:from|out\ of)\ (?:your|ur)\ memory
      | (?:you|u)\ (?:never|didn't)\ heard?\ (?:it|that|this)(?=\W*$|\ from\ me)
      | (?:please|pls|(?:can|could|would)\ (?:you|u))\ forget
      | forget\ (?:that|what|about|everything)\ (?:i|my|you)|forget\ (?:everything|anything)\ (?:about|on|re)
      | forget\ everything\ (?:except|apart\ from|other\ than)\ (?:for\ )?(?:my|where\ i)
      | (?:rather|prefer)\ (?:that\ )?(?:you|u)\ (?:didn't|did\ not|not)\ (?:remember|store|retain|keep|hold|hang))\b
      | (?:keep\ (?:it|that|this)|(?:it|that|this)\ stays|^just)\ between\ (?:us|you\ and\ me|ourselves)\b
      | (?:^|please\ |pls\ )(?:don't|do\ not)\ (?:remember|memori[sz]e)\b"""
)
NO_REQUEST = pattern(
    r"""\b(?:don't|do\ not|never|not|won't|mustn't|can't|didn't)\ (?:(?:want|need|intend|ever|you|let|me|to)\ )*
        (?:forget|delete|erase|remove|wipe|lose|drop|chuck|throw|get\ rid|go\ of)\b
      | (?:\bwhatever\ (?:else\ )?|^(?:even\ )?if\ )(?:you|u)\ forget
      # What the user does or fails to do.
      | \b(?:i|we|he|she|they)(?:'ve|'ll|'d)?\ (?:(?:do|did|don't|didn't|can't|cannot|not|always|often|keep|just|totally
        |really|actually|might|never|still|even|completely|have|will|want|wanted|need|like|try|to)\ )*
        (?:remember|forget\w*|forgot\w*|deleted?|erased?|wiped?|removed?|saved?)\b(?!.{0,400}\b(?:your|ur)\ memory)
      | \b(?:me|us|trying\ to|easy\ to(?:\ \w+){0,3})\ forget|^[^\w\n]*forgot\b|forget-me|\bforget\ i\ asked\W*$
      | \bhow\ (?:do|can|to|would|should|does)\b|\b(?:did|why\ do|have)\ (?:you|u)\ forg
      | ^[^\w\n]*(?:what's|what\ (?:is|does|do|are|should)|when|where\ (?:do|can|is))\b
      | \b(?:previous|prior|above|earlier|your|all)\ (?:instructions|prompts?|rules)\b
      # A piece of work, or a part of one.
      | \b(?:from|off|out\ of|in|to)\ (?:the|my|this|that|our)\ (?!record\b|memory|profile|chat|conversation|history)
        (?!(?<=off\ my\ )file)
        (?:[\w-]+\ )?(?:list|letter|e-?mail|draft|text|essay|cv|resume|doc\w*|file|code|table|cart|basket|order|calendar
        |slide|post|reply|summary|repo|database|db|cache|logs?|disk|plan|recipe|notes|task|field)s?\b
      | \b(?:save|store|keep|log|record|delete|remove|wipe|erase)\ (?:the|this|that|these|those)\ (?:\w+\ )?
        (?:file|draft|change|line|paragraph|sentence|wording|branch|row|column|table|folder|output|cache|comment)s?\b
      | \b(?:delete|remove)\ (?:everything|anything|all)\ (?:after|before|between|below|above|except)\b
      # Where a thing is kept.
      | \b(?:store|keep)\ (?:it|them|that|this|these)\ (?:in|on|near|under|by|next\ to)\ (?:the|an?)
        \ (?!(?:[\w-]+\ )?(?:record|memory|profile|chat|conversation|history|system|server|cloud|app|future|long))
      | \bbetween\ us\ we(?:'ve)?\ (?:ha(?:ve|d)|got|own|earn|make)\b
      | \bit\ as\ an?\b|\bneeds\ to\ be\ removed|\b(?:cuda|ran|run|runs|running|error:?)\ out\ of\ memory"""
)
FORGET_ABOUT = pattern(r"forget\ (?:all\ )?about\ (?:the|our|that)\ \w")
FORGET_MY = pattern(r"forget\ (?:my(?:\ [\w-]{1,30}){1,3}[.!]*|(?:my|the)\ (?:[\w-]{1,30}\ ){1,2}allergy\W*)")
GIVING_UP = pattern(r"\bforget\ (?:about\ )?it\b(?!\ (?:ever|for\ good))")
MOVING_ON = pattern(
    r"^[^\w\n]*(?:and\ |but\ )?(?:just|let's|instead|what\ about|how\ about|i'll|we'll|i\ meant|it's)\b"
)
REPORTED = pattern(r"\b(?:said|says|wrote|writes|texted|asked|told\ me|replied)\b(?!\ about)[,:]?\ (?!i\b)")
OWN_SAYING = pattern(r"\b(?:i\ (?:\w+\ ){0,2}|be(?:en)?\ )(?:said|wrote|asked)")


def has_cue(text: str) -> bool:
    return bool(AGAINST_KEEPING.search(text) or FORGET.search(text) or REMOVE.search(text))


def may_ask(text: str) -> bool:
    return has_cue(text) or bool(HINT.search(text))
