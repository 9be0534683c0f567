"""The dashboard: its files, and the two routes that only it needs."""
