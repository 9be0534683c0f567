"""The HTTP API. A folder a feature."""
