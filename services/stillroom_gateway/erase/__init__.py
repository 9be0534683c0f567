"""Erasing tenants, users, sessions and messages."""
