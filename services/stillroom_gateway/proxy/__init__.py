"""The OpenAI-compatible proxy: an application gets memory by changing its base URL."""
