"""The Qdrant REST routes that Stillroom uses, served from Qdrant Edge, for a machine with no Qdrant server.

It imports neither qdrant-client nor the rest of Stillroom, which would triple its memory and its time to start.
"""
