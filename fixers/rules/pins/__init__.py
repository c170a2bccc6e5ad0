"""The packages and the Python that a project asks for."""
