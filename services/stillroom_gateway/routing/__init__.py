"""Advice for agents on what to do next, and the record of what they did."""
