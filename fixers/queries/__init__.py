"""What rules ask about the code, on top of the analysis. A query makes no edit and reports nothing."""
