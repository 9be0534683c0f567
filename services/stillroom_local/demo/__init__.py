"""`stillroom demo`: a short chat, a restart, and what an assistant would be told afterwards."""
