"""The user's files: which belong to the project, what they say of its age, and what earlier runs did to them."""
