"""Run the rules over a project, and settle their edits into a plan."""
