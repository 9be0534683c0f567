"""A tenant's policy."""
