"""The implementations behind `stillroom.providers.embedders`."""
