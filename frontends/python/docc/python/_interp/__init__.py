"""An abstract interpreter: runs a Python function on traced values, and so builds its IR."""
