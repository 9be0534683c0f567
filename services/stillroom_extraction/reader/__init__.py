"""Extraction with no LLM, from sentence structure."""
