"""Traces, feedback, and the learned versions that reads rank by."""
