"""The parts of a training loop: losses, optimizers, schedulers and steps."""
