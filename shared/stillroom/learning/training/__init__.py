"""Offline fits of the shipped ranker, selector and linker, on labelled conversations."""
