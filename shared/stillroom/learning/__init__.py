"""Everything that is fitted or learnt after the heads: traces and evidence, versions, cycles, and offline training."""
