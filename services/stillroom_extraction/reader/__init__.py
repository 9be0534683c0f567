"""The extractor that needs no LLM: learned heads judge each clause, and a parser finds its slot."""
