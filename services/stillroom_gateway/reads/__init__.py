"""Context and search."""
