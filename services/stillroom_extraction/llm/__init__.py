"""Extraction with an LLM."""
