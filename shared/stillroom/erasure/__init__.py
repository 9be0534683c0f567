"""Erasing tenants, users, sessions and messages, and the guard that keeps writers from bringing them back."""
