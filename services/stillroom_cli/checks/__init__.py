"""What `stillroom doctor` looks at. A check changes nothing, and shows no password or key."""
