"""Record what a program computes, prints and saves."""
