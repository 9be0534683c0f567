"""Chooses what a model is told before it answers a turn. Pure functions, used unchanged by serving and by fitting."""
