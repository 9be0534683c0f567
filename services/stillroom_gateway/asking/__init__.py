"""Answering a question from memory, with an LLM."""
