"""MongoDB, Qdrant and the cache."""
