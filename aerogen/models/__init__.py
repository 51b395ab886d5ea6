"""Networks, losses, evolution and the training loop."""
