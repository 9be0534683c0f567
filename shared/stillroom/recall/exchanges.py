"""Groups turns so that a tool call and its results are kept or trimmed together."""

from collections.abc import Sequence

from stillroom.model.api import Turn


def exchanges(turns: Sequence[Turn]) -> list[list[Turn]]:
    """Oldest first. An ordinary turn is a group of one.

    Results whose call fell out of the window are left out, since model APIs refuse them. The newest turn always stays.
    """
    groups: list[list[Turn]] = []
    group_of_call: dict[str, int] = {}
    for turn in turns:
        if turn.role != "tool" and not turn.tool_calls and not isinstance(turn.content, list):
            groups.append([turn])
            continue
        answered = _results(turn)
        places = [group_of_call[call] for call in answered if call in group_of_call]
        if turn.role == "tool" and not answered and group_of_call:
            places = [max(group_of_call.values())]  # some servers give their calls no ids
        if places:
            first = min(places)
            groups[first:] = [[earlier for group in groups[first:] for earlier in group] + [turn]]
            group_of_call = {call: min(place, first) for call, place in group_of_call.items()}
        elif answered and not groups and turn is not turns[-1]:
            continue
        else:
            groups.append([turn])
        group_of_call |= dict.fromkeys(_calls(turn), len(groups) - 1)
    return groups


def _calls(turn: Turn) -> list[str]:
    return [str(call.get("id")) for call in turn.tool_calls or ()] + _part_ids(turn, "tool_use", "id")


def _results(turn: Turn) -> list[str]:
    return ([turn.tool_call_id] if turn.tool_call_id else []) + _part_ids(turn, "tool_result", "tool_use_id")


def _part_ids(turn: Turn, kind: str, field: str) -> list[str]:
    parts = turn.content if isinstance(turn.content, list) else ()
    return [str(part.get(field)) for part in parts if part.get("type") == kind]
