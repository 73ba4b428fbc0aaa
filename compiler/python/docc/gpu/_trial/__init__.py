"""The tests and the benchmark that `python -m docc.gpu` runs on a card."""
