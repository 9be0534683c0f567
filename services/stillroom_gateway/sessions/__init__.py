"""Opening and listing sessions."""
