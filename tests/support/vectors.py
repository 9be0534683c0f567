"""Memories as the vector store takes them, and an embedder with no model behind it."""

import zlib
from datetime import UTC, datetime

import numpy as np

from stillroom.model.fields import digest
from stillroom.model.memories import MemoryRecord
from stillroom.recall.item import Item
from stillroom.recall.terms import terms_of
from stillroom.recall.words import word_terms, words_of

DIMENSION = 48
START = datetime(2026, 1, 1, tzinfo=UTC)


def vector_of(text, dimension=DIMENSION):
    """Texts that share words lie close together."""
    words = text.lower().split() or [""]
    total = sum(np.random.default_rng(zlib.crc32(word.encode())).normal(size=dimension) for word in words)
    return (total / np.linalg.norm(total)).astype(np.float32)


def sparse_query(text):
    terms = list({term for word in words_of(text) for term in word_terms(word)})
    return terms, [1.0] * len(terms)


def memory(owner, text, **fields):
    usual = {"id": digest(owner.key, text), "kind": "fact", "type": "event", "importance": 0.5, "valid_from": START}
    return MemoryRecord(tenant=owner.tenant, user_id=owner.user_id, text=text, **usual | fields)


def item(owner, text, **fields):
    record = memory(owner, text, **fields)
    return Item(record, vector_of(text), terms_of(record))


def texts(items):
    return sorted(each.record.text for each in items)


def embed_48(texts):
    return [vector_of(text) for text in texts]


def embed_48_otherwise(texts):
    return [vector_of(text)[::-1] for text in texts]


def embed_96(texts):
    return [vector_of(text, 96) for text in texts]
