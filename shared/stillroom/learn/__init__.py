"""Training and judging challengers: pure functions on arrays, shared by the gateway and the learning worker."""
