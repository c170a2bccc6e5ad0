"""Which release of each package the code was written for, and the evidence."""
