"""The parts of `stillroom.stores.vectors`."""
