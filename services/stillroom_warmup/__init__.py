"""The worker that fills warm sets and keeps them current."""
