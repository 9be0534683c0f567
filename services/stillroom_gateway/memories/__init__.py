"""Listing, writing, editing, reviewing and deleting memories."""
