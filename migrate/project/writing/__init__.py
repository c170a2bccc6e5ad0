"""Change the user's files so that nothing is lost, and take the changes back."""
