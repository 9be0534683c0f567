"""The worker that records messages and makes episodes, facts and summaries."""
