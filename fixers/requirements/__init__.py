"""What a project asks to have installed, in any of its files, and what its port needs."""
