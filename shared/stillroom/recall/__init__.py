"""The read side: features, ranking, the gate and context packing. Pure functions."""
