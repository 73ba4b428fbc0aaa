"""The heavy operations of neural networks, which cut their own work into tasks."""
