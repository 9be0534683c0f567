"""Keeps what harvests have done, beside the messages that they brought."""
