"""What is known of each package's releases, as data, and the few functions that read it."""
