"""The Python SDK. Import its names from `stillroom`."""
