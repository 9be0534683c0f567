"""Invented transcripts in each tool's shape. The number `n` gives an entry its id and its time."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from stillroom_harvest.reading import FileReader

START = datetime(2026, 2, 3, 9, tzinfo=UTC)
CWD = "/nowhere/code/kiln"


def at(n):
    return START + timedelta(seconds=n)


def iso(n):
    return at(n).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def text(words, kind="text"):
    return {"type": kind, "text": words}


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _alternating(texts, user="user", assistant="assistant"):
    return [(n, assistant if n % 2 else user, words) for n, words in enumerate(texts)]


def claude_entry(n, role, content, reply=None, **fields):
    message = {"role": role, "content": content}
    if role == "assistant":
        usage = {"input_tokens": 4, "cache_read_input_tokens": 9000, "output_tokens": 80, "service_tier": "standard"}
        message |= {"id": reply or f"msg_{n}", "type": "message", "model": "claude", "usage": usage}
    entry = {"parentUuid": f"{n - 1:036d}", "isSidechain": False, "userType": "external", "cwd": CWD, "version": "2.1"}
    entry |= {"sessionId": "claude-1", "gitBranch": "main", "type": role, "message": message, "uuid": f"{n:036d}"}
    return entry | {"timestamp": iso(n)} | fields


def claude_log(texts, first=0, **fields):
    return [claude_entry(first + n, role, words, **fields) for n, role, words in _alternating(texts)]


def pi_header(**fields):
    return {"type": "session", "version": 3, "id": "pi-1", "timestamp": iso(0), "cwd": CWD} | fields


def pi_line(n, kind, parent=None, **fields):
    parent = n - 1 if parent is None else parent
    return {
        "type": kind,
        "id": f"{n:08x}",
        "parentId": f"{parent:08x}" if parent else None,
        "timestamp": iso(n),
    } | fields


def pi_entry(n, role, content, parent=None, **fields):
    message = {"role": role, "content": content, "timestamp": int(at(n).timestamp() * 1000)}
    if role == "assistant":
        usage = {"input": 12, "output": 7, "cacheRead": 0, "cost": {"input": 0.001, "output": 0.002, "total": 0.003}}
        message |= {"provider": "local", "model": "small", "usage": usage, "stopReason": "stop"}
    return pi_line(n, "message", parent, message=message | fields)


def codex_line(n, kind, **payload):
    return {"timestamp": iso(n), "type": kind, "payload": payload}


def codex_header(**fields):
    return codex_line(0, "session_meta", **{"id": "codex-1", "timestamp": iso(0), "cwd": CWD, "source": "cli"} | fields)


def codex_item(n, role, *texts):
    blocks = [text(words, "output_text" if role == "assistant" else "input_text") for words in texts]
    return codex_line(n, "response_item", type="message", role=role, content=blocks)


def codex_turn(n, role, words, paginated=False):
    """Both layers of one turn."""
    if paginated:
        kind, block = ("UserMessage", "text") if role == "user" else ("AgentMessage", "Text")
        event = codex_line(n, "event_msg", type="item_completed", item={"type": kind, "content": [text(words, block)]})
    else:
        event = codex_line(n, "event_msg", type="user_message" if role == "user" else "agent_message", message=words)
    return [codex_item(n, role, words), event]


def chatgpt_node(n, role, *parts, parent=None, kind="text", **fields):
    message = {"id": f"n{n}", "author": {"role": role, "name": None, "metadata": {}}, "create_time": at(n).timestamp()}
    message |= {"content": {"content_type": kind, "parts": list(parts)}, "status": "finished_successfully"}
    message |= {"update_time": None, "end_turn": True, "weight": 1.0, "metadata": {}, "recipient": "all"} | fields
    parent = n - 1 if parent is None else parent
    return {"id": f"n{n}", "parent": f"n{parent}" if parent >= 0 else "root", "children": [], "message": message}


def chatgpt_tree(session, nodes, **fields):
    mapping = {"root": {"id": "root", "parent": None, "children": [], "message": None}}
    mapping |= {node["id"]: node for node in nodes}
    about = {"id": session, "title": f"About {session}", "create_time": START.timestamp()}
    return about | {"mapping": mapping, "current_node": nodes[-1]["id"]} | fields


def chatgpt(session, texts):
    return chatgpt_tree(session, [chatgpt_node(n, role, words) for n, role, words in _alternating(texts)])


def claude_ai_message(n, sender, *blocks, **fields):
    message = {"uuid": f"m{n}", "text": "", "content": list(blocks), "sender": sender, "created_at": iso(n)}
    return message | {"updated_at": iso(n), "attachments": [], "files": []} | fields


def claude_ai_chat(session, messages, **fields):
    return {"uuid": session, "name": f"About {session}", "created_at": iso(0), "chat_messages": messages} | fields


def claude_ai(session, texts):
    turns = _alternating(texts, "human")
    return claude_ai_chat(session, [claude_ai_message(n, role, text(words), text=words) for n, role, words in turns])


def openai(_session, texts):
    return {"messages": [{"role": role, "content": words} for _, role, words in _alternating(texts)]}


def sharegpt(session, texts):
    turns = _alternating(texts, "human", "gpt")
    return {"id": session, "conversations": [{"from": role, "value": words} for _, role, words in turns]}


@dataclass
class Read:
    reading: FileReader
    conversations: list

    @property
    def turns(self):
        return [turn for conversation in self.conversations for turn in conversation.turns]

    @property
    def said(self):
        """Each turn as "u: text" or "a: text"."""
        return [f"{turn.role[0]}: {turn.text}" for turn in self.turns]

    @property
    def problems(self):
        return [str(problem) for problem in self.reading.problems]


def read(path, content=None, since=None, limit=1 << 30):
    """Reads the file, after writing `content` to it: bytes, text, or a list of records as JSON Lines."""
    if content is not None:
        content = lines(*content) if isinstance(content, list) else content
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    reading = FileReader(path, limit, since)
    return Read(reading, [conversation for _, conversation in reading])


def append(path, *records):
    with path.open("a", encoding="utf-8") as file:
        file.write(lines(*records))
