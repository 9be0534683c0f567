"""Keeps the topics that a tenant never remembers out of its memories."""

from collections.abc import Collection, Sequence

import numpy as np

from stillroom.errors import InvalidInput
from stillroom.heads.labels import PLACE
from stillroom.long_work import work_on
from stillroom.model.messages import StoredMessage
from stillroom.providers.classifier import Classifier
from stillroom.remember.withholding.clauses import Span, clauses, merged, sentences
from stillroom.stores.tenant_policies import TenantPolicies

_ON_TOPIC, _NEAR_IT = 0.3, 0.1
"""Once a message is on the topic, less is asked of its other sentences, and of the reply to it."""
_SURELY_ON_TOPIC = 0.6
_LONGEST = 600
_AT_ONCE = 64


class TopicLimits:
    def __init__(self, policies: TenantPolicies, classifier: Classifier) -> None:
        self._policies, self._classifier = policies, classifier

    async def marked(self, messages: Sequence[StoredMessage]) -> list[StoredMessage]:
        """Each with its `off_limits` under its tenant's present policy. A session's turns come oldest first."""
        policies = await self._policies.of({message.tenant for message in messages})
        marked, alert = [], set[str]()
        for message in messages:
            topics = policy.barred_topics if (policy := policies.get(message.tenant)) else set()
            replies = message.role == "assistant" and message.session_key in alert
            spans = await self._spans(message.text, topics, replies) if topics and message.memorable else []
            (alert.add if spans else alert.discard)(message.session_key)
            marked.append(message if spans == message.off_limits else message.model_copy(update={"off_limits": spans}))
        return marked

    async def refuse(self, tenant: str, text: str) -> None:
        """For a text that is kept word for word, and so cannot be kept in part."""
        if text and (topics := (await self._policies.get(tenant)).barred_topics):
            pieces = await work_on([text], lambda: sentences(text))
            if any(chance >= _SURELY_ON_TOPIC for chance in await self._chances(text, pieces, topics)):
                cause = f"text: it is on a topic that this tenant never remembers ({', '.join(sorted(topics))})."
                raise InvalidInput(cause, "Leave that part out, or have an admin change the policy.")

    async def _spans(self, text: str, topics: Collection[str], replies: bool) -> list[Span]:
        """Whole sentences, but for a clause that plainly tells of something else."""
        whole = await work_on([text], lambda: sentences(text))
        parts = await work_on([text], lambda: [clauses(text, sentence) for sentence in whole])
        pieces = list(dict.fromkeys([*whole, *(clause for own in parts for clause in own)]))
        chance = dict(zip(pieces, await self._chances(text, pieces, topics), strict=True))
        if not replies and max(chance.values(), default=0) < _ON_TOPIC:
            return []
        barred: list[Span] = []
        for sentence, own in zip(whole, parts, strict=True):
            if (best := max(chance[clause] for clause in own or [sentence])) >= _NEAR_IT or chance[
                sentence
            ] >= _NEAR_IT:
                first = next((at for at, clause in enumerate(own) if chance[clause] >= _NEAR_IT / 5), 0)
                barred.append((own[first][0] if best >= _ON_TOPIC else sentence[0], sentence[1]))
        return merged(text, barred)

    async def _chances(self, text: str, pieces: Sequence[Span], topics: Collection[str]) -> list[float]:
        columns, chances = [PLACE[topic] for topic in topics], list[float]()
        for start in range(0, len(pieces), _AT_ONCE):
            labels, _ = await self._classifier.read([text[a:b][:_LONGEST] for a, b in pieces[start : start + _AT_ONCE]])
            chances += np.array([one.chances[columns] for one in labels]).max(axis=1).tolist()
        return chances
