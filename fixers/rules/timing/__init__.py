"""Notes on code whose own timings mislead, or that is slower than its author thinks."""
