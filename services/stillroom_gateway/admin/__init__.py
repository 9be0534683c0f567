"""Probes, status, keys, users and dead letters."""
