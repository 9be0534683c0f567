"""The days that a model worked out, kept only where the turns have the words that it worked them out from."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Self

from stillroom.model.messages import StoredMessage
from stillroom.providers.chat.support import SourceWords
from stillroom_extraction.llm.proposals import Proposal


@dataclass(frozen=True)
class Dates:
    event: date | None
    takes_effect: date | None
    expires: date | None

    @classmethod
    def of(cls, proposal: Proposal, message: StoredMessage, evidence: SourceWords) -> Self:
        def borne_out(day: date | None, words: str | None) -> date | None:
            if day is None or not words or not evidence.says(words):
                return None
            return None if message.undated and str(day.year) not in words else day

        today = message.created_at.date()
        takes_effect = borne_out(proposal.takes_effect, proposal.date_words)
        expires = borne_out(proposal.expires, proposal.expiry_words or proposal.date_words)
        return cls(
            borne_out(proposal.event_date, proposal.date_words),
            takes_effect if takes_effect and takes_effect > today else None,
            expires if expires and expires >= today else None,
        )

    def removed_from(self, text: str) -> str:
        """A resolved date is the one name and number that a statement may have and its turns lack."""
        for day in filter(None, (self.event, self.takes_effect, self.expires)):
            month, number = f"(?:{day:%B}|{day:%b})", rf"0?{day.day}(?:st|nd|rd|th)?"
            written = rf"(?:{number} (?:of )?{month}|{month} {number}|{month})(?:,? {day.year})?"
            text = re.sub(rf"\b(?:{day.isoformat()}|{written}|{day:%A}|{day.year}(?!-))\b", "", text)
        return text
