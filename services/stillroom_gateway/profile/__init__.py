"""What is known of a user or a space at present."""
