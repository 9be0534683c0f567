"""Publishing messages, and following them by receipt."""
