"""Compares ResNet-18 training with and without the runtime."""

from docc.memory._compare.cli import main

if __name__ == "__main__":
    main()
