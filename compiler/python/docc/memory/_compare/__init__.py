"""`python -m docc.memory --compare`."""
