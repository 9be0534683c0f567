"""The worker that trains challengers and promotes those that prove better."""
