"""Source text in, edits and findings out. Nothing here touches files, processes or git."""
