"""A learning cycle: train challengers, replay them, and promote those that prove better."""
