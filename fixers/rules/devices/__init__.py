"""Device-agnostic code: one `device` in place of `.cuda()`, CUDA tensor types and their guards."""
