"""Markdown and text documents, kept as passages under their headings."""
