"""Where code runs: this machine's CPU, and the GPU vendors."""
