"""Advice for agents on what to do next, learnt from what they did."""
