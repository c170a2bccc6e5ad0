"""Names, arguments and hooks that the recorded releases of a library no longer have."""
