"""What the ranker learns from: traces of reads, and feedback on them."""
