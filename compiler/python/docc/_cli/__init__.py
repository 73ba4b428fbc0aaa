"""The `docc` command."""
