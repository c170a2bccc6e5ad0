"""Faster code, on request. With `--run`, an edit is kept only if it verifies and is not slower."""
