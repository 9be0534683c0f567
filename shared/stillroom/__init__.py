"""Stillroom: memory for LLM applications."""
