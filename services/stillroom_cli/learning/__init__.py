"""What `stillroom learn` prints, and its demo."""
