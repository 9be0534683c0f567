"""Compares ways of giving a model its history, on the running system."""
