"""`--find-run`: find commands that train the project briefly, as the text of a `--run`."""
