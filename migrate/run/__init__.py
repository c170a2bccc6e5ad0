"""The pipeline that every command is: read, analyse, watch, rewrite, verify."""
