"""Small learned classifiers on sentence embeddings: what a sentence tells, and what a request needs. No I/O."""
