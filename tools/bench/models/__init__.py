"""PyTorch models, side by side with eager mode, Inductor and OpenVINO."""
