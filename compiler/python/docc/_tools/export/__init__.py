"""Writes compiled code as a C header and a library that needs no Python."""
