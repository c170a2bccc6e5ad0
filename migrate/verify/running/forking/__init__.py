"""Import torch once, and fork each run from that.

The verifier (`importers`) asks an importer (`importer`) for a keeper. That fork starts the shell, in which `python` is
a small stand-in (`caller`) that has the keeper fork once more, into the `program`. Torch stays `hidden` from the
program until it imports it. All but `importers` and `sources` run in the user's interpreter, with the standard library.
"""
