"""The Python functions that are being traced: their source, inputs, variables and sequences."""
