"""The worker that keeps Qdrant equal to the memories in MongoDB."""
