"""Variable, volatile, `.data`, gradients and autograd Functions."""
