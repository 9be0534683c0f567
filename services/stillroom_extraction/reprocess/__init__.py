"""Reads stored messages again with the extractor and the rules of today."""
