"""Reads chat exports and coding-agent logs, and publishes what is new."""
