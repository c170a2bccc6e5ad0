"""PyTorch Lightning 0.x and 1.x, and its metrics, on Lightning 2."""
