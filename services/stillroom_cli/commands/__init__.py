"""One module a command, each with an `app`. Import what is heavy inside the functions: `--help` loads the module."""
