"""What stands in a message although nobody said it to be remembered.

That is our own context block, a model's reasoning, and the wrappers that a client injects. Someone who writes about
such a tag uses it as a word of a sentence or puts it in code, and loses nothing.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from stillroom.grouping import grouped
from stillroom.remember.echo import echo_spans

REASONING_TAGS = r"(?:seed:)?think|thinking|thoughts?|reasoning|scratchpad|inner[_-]monologue"
CLAUDE_CODE_TAGS = (
    r"system[-_]reminder|(?:local-)?command-[a-z-]+|bash-(?:input|stdout|stderr)|task-notification|ide_[a-z_]+"
    r"|[a-z-]+-hook|(?:teammate|agent|cross-session)-message"
)
CODEX_TAGS = (
    "environment_context|user_instructions|user_shell_command|turn_aborted|subagent_notification"
    "|recommended_plugins|user_action|hook_prompt|goal_context|in-app-browser-context"
)
_OTHER_WRAPPERS = (
    r"(?:environment|workspace)[_-](?:details|info)|user_info|additional_(?:data|metadata)|attached_files|file_content"
    r"|open_and_recently_viewed_files|project_layout|git_status|editorContext|reminderInstructions|ephemeral_message"
    r"|(?:custom|explicit)_instructions|system[_-](?:notification|warning)|tool_(?:call|response|result)s?"
    r"|function_(?:calls|results)"
)
# Reasoning that is not marked by an XML tag: how it opens, and how it closes.
_OTHER_OPENINGS = r"\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis(?:<\|message\|>)?"
_OTHER_CLOSINGS = r"\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final(?:<\|message\|>)?"
_TAG = re.compile(
    rf"""(?=[<\[◁])(?:  # which makes the scan several times faster
      <(?P<slash>/)?(?:(?P<reasoning>{REASONING_TAGS})|(?P<wrapper>{CLAUDE_CODE_TAGS}|{CODEX_TAGS}|{_OTHER_WRAPPERS})
        |(?P<details>details(?=\ type="reasoning")|(?<=/)details))(?:\s[^<>]{{0,400}})?(?<!/)>
      | {_OTHER_OPENINGS} | (?P<end>{_OTHER_CLOSINGS}))""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE = re.compile(r"```.*?```|`[^`\n]{1,200}`", re.DOTALL)
_SENTENCE_LEADS_IN = re.compile(r"""(?:[\w,:] |(?<![^\s(])["'“‘(]|>/)\Z""")
_SENTENCE_GOES_ON = re.compile(
    r"""[.,?!:;)"'”’/…]+(?:\s|\Z|<)|s\b"""
    # These words begin a thought, and do not carry on a sentence about a tag.
    r"| (?!(?:the|i|we|user|they|he|she|this|ok|okay|so|hmm|let|first|alright|well|wait|maybe)\b)[a-z]"
)
_LETTER = re.compile(r"[^\W\d_]")
_LONGEST_PLACEHOLDER = 12
"""In "it prints <think>some text</think>", what the tags hold only stands for a thought."""

Span = tuple[int, int]
_Tag = re.Match[str]


def unspoken_spans(text: str, role: str = "assistant") -> list[Span]:
    """The (start, end) of each such part, in order and not overlapping.

    Only an assistant's turn can begin inside its reasoning, so give the role where it is known.
    """
    merged: list[Span] = []
    for start, end in sorted([*echo_spans(text), *_tagged(text, role)]):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def is_spoken(quote: str, text: str, unspoken: list[Span]) -> bool:
    """Whether the quote stands somewhere in the text outside its unspoken spans."""
    return any(quote in part for part in _around(text, unspoken))


def without_unspoken(text: str, role: str = "assistant") -> str:
    """The text with a line break in place of each unspoken part."""
    return "\n".join(_around(text, unspoken_spans(text, role)))


def unspoken_blanked(text: str, blank: str) -> str:
    """A user's text with `blank` for each unspoken character, so that places stay the same."""
    spans = unspoken_spans(text, "user")
    blanks = [*(blank * (end - start) for start, end in spans), ""]
    return "".join(part + gap for part, gap in zip(_around(text, spans), blanks, strict=True))


def _around(text: str, unspoken: list[Span]) -> Iterator[str]:
    edges = [0, *(edge for span in unspoken for edge in span), len(text)]
    return (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _tagged(text: str, role: str) -> Iterator[Span]:
    tags = [tag for tag in _TAG.finditer(text) if "`" not in (text[tag.start() - 1 : tag.start()], _after(tag))]
    closings = grouped(filter(_closes, tags), _name)
    position, opened = 0, False
    code = _CODE.search(text) if tags else None
    for tag in tags:
        # Code is looked for only in what is spoken, since a thought may leave a fence open.
        while code and (code.end() <= tag.start() or code.start() < position):
            code = _CODE.search(text, position if code.start() < position else code.end())
        if tag.start() < position or (code and code.start() < tag.start()):
            continue
        if _closes(tag):
            # Some chat templates put the opening tag in the prompt, so that the reply has only the closing one.
            if role == "assistant" and not opened and (tag["reasoning"] or tag["end"]) and not _is_mentioned(tag):
                position = tag.end()
                yield 0, position
            continue
        opened |= not tag["wrapper"]
        later = closings.get(_name(tag), [])
        at = bisect_right(later, tag.start(), key=lambda closing: closing.start())
        closing = later[at] if at < len(later) else None
        if not (_is_example(tag, closing) if closing else _is_mentioned(tag)):
            position = closing.end() if closing else len(text)
            yield tag.start(), position


def _closes(tag: _Tag) -> bool:
    return bool(tag["slash"] or tag["end"])


def _name(tag: _Tag) -> str:
    """Models mix up their names for reasoning, so any of them closes any other."""
    return (tag["wrapper"] or tag["details"] or "reasoning").lower()


def _after(tag: _Tag) -> str:
    """The next character, unless it opens a fence."""
    following = tag.string[tag.end() : tag.end() + 3]
    return "" if following == "```" else following[:1]


def _is_led_in(tag: _Tag) -> bool:
    return bool(_SENTENCE_LEADS_IN.search(tag.string, max(tag.start() - 2, 0), tag.start()))


def _goes_on(tag: _Tag) -> bool:
    return bool(_SENTENCE_GOES_ON.match(tag.string, tag.end()))


def _is_mentioned(tag: _Tag) -> bool:
    """Whether a tag with no partner is a word of a sentence."""
    return _is_led_in(tag) or _goes_on(tag)


def _is_example(opening: _Tag, closing: _Tag) -> bool:
    """Whether a pair of tags is part of a sentence. One that is merely appended to a sentence is not."""
    if _goes_on(opening) and (_is_led_in(opening) or (_is_led_in(closing) and _goes_on(closing))):
        return True
    if closing.start() - opening.end() <= _LONGEST_PLACEHOLDER:
        held = opening.string[opening.end() : closing.start()]
        return _goes_on(closing) and (_is_led_in(opening) or not _LETTER.search(held))
    if not _is_led_in(opening):
        return False
    return (_after(opening) == " " and _is_led_in(closing) and _goes_on(closing)) or (
        not opening["wrapper"] and _goes_on(closing)
    )
