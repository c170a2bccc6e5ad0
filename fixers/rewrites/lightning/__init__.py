"""The parts of the port of a Lightning project that are more than a row."""
