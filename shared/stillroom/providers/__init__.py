"""Embedders, tokenizers and LLMs."""
