"""What each name and value in a project is, and which era its code was written for."""
