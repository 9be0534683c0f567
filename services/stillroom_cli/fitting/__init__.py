"""What `stillroom fit` does: remember labelled conversations in memory, fit weights, and judge them."""
