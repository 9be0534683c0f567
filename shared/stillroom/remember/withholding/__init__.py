"""Keeps what was forgotten, deleted, rejected or staged out of memories and summaries, and leaves the rest."""
