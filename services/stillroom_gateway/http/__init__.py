"""What all routes share. Only this package, the `routes` modules and the wiring know of FastAPI."""
