"""The write side: passages, secrets and the fold from assertions to facts. Pure functions."""
