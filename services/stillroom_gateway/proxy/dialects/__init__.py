"""What differs between the model APIs that the proxy speaks."""
