"""The live conversation behind `stillroom chat`."""

import asyncio
import re
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from stillroom import Context, Stillroom
from stillroom.client.describing import incomplete, label
from stillroom.errors import StillroomError
from stillroom.model.messages import text_of
from stillroom.providers.chat import Chat, ChatTurn, Prompt, load_chat
from stillroom_cli.common import count, note, one_line, print_json, say, wants_json
from stillroom_cli.views import day

_SYSTEM = "You are a helpful assistant. Use the memories below where they bear on the question, and invent none."
_QUOTED = 3
_COMMAND = re.compile(r"/(\w+|\?)")
_HELP = "Type /new for a fresh session, /quit to leave."


@dataclass
class TerminalChat:
    memory: Stillroom
    session_id: str | None
    max_tokens: int
    project: str | None
    agent_id: str | None

    def open(self) -> None:
        self.session_id = self.session_id or f"chat-{_now():%Y%m%d-%H%M}-{uuid.uuid4().hex[:4]}"
        warmed = self.memory.open_session(self.session_id).warmed
        note(f"Session {self.session_id} of {self.memory.user_id}, with {count(warmed, 'memory', 'memories')} warm.")

    def context(self, question: str) -> Context:
        return self.memory.context(
            question,
            session_id=self.session_id,
            max_tokens=self.max_tokens,
            project=self.project,
            agent_id=self.agent_id,
        )

    def record(self, role: str, text: str, remember: bool = True) -> None:
        assert self.session_id
        message = {"role": role, "content": text, "created_at": _now(), "remember": remember}
        self.memory.add(message, session_id=self.session_id, project=self.project, agent_id=self.agent_id)


def talk(conversation: TerminalChat, provider: str, model: str | None) -> None:
    chat = None if provider == "offline" else load_chat(provider, model=model)
    conversation.open()
    note(f"{chat.name} answers." if chat else "No model is in use: the answers are quotes from memory.")
    note(_HELP)
    with asyncio.Runner() as runner:
        try:
            for line in _typed_lines():
                if line == "/new":
                    conversation.session_id = None
                    conversation.open()
                    continue
                if _COMMAND.fullmatch(line):  # /help or a slip, which is nothing to remember
                    note(_HELP)
                    continue
                try:
                    _turn(conversation, line, chat, runner)
                except StillroomError as error:
                    if not sys.stdin.isatty():
                        raise
                    note(f"\nstillroom: {one_line(error)}")  # a person can mend it and go on
        finally:
            if chat:
                runner.run(chat.aclose())


def _turn(conversation: TerminalChat, question: str, chat: Chat | None, runner: asyncio.Runner) -> None:
    context = conversation.context(question)
    conversation.record("user", question)
    write: Callable[[str], None] = (lambda piece: say(piece, end="")) if not wants_json() else (lambda piece: None)
    if chat:
        answer = runner.run(_stream(chat, _prompt(context, question), write))
    else:
        write(answer := _quotes(context))
    if answer.strip():
        # The offline answer is memory already, and would come back as a memory of itself.
        conversation.record("assistant", answer, remember=chat is not None)
    if wants_json():
        print_json({"answer": answer, **context.model_dump(mode="json", exclude={"memory_prompt"})}, indent=None)
        return
    used = count(len(context.memories), "memory", "memories")
    say(f"\n\n  route {context.route} ({context.reason}); {used}; {count(context.tokens, 'token')} of context")
    for memory in context.memories:
        say(f"  - {label(memory)}: {one_line(memory.text, 100)}")
    say(f"  {incomplete(context)}".rstrip())


async def _stream(chat: Chat, prompt: Prompt, write: Callable[[str], None]) -> str:
    pieces = []
    async for piece in chat.stream(prompt):
        write(piece)
        pieces.append(piece)
    return "".join(pieces)


def _prompt(context: Context, question: str) -> Prompt:
    # Anthropic's rules on the order of turns are the strictest, so its form suits every provider.
    arguments = context.to_anthropic(question, system=_SYSTEM)
    turns = [ChatTurn(message["role"], text_of(message["content"])) for message in arguments["messages"]]
    return Prompt(arguments["system"], [turn for turn in turns if turn.content])


def _quotes(context: Context) -> str:
    quotes: dict[str, str] = {}
    for memory in context.memories:
        said = one_line(memory.sources[0].quote if memory.sources and memory.kind == "fact" else memory.text, 300)
        if not any(said in earlier or earlier in said for earlier in quotes):
            quotes[said] = f'  "{said}" ({day(memory)}{", since outdated" if memory.outdated else ""})'
    if not quotes:
        return "(offline) Noted. No earlier memory bears on that."
    return "\n".join(["(offline) Noted. Quoting from memory:", *list(quotes.values())[:_QUOTED]])


def _typed_lines() -> Iterator[str]:
    typed = sys.stdin.isatty() and sys.stdout.isatty()
    if typed:
        with suppress(ImportError):
            import readline  # noqa: F401 - importing it gives `input` line editing
    while True:
        try:
            line = input("you> " if typed else "").strip()
        except EOFError:
            return
        if line in ("/quit", "/exit"):
            return
        if line:
            yield line


def _now() -> datetime:
    return datetime.now().astimezone()
