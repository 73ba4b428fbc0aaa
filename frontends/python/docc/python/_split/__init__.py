"""Splits a function that cannot be compiled whole into compiled parts and the Python around them."""
