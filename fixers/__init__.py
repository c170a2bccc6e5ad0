"""Source text in, edits and findings out. Nothing here touches files, processes or git."""

import gc
import sys
from pathlib import Path

from fissix.pgen2 import driver

from fixers.grammar_tables import tables

# fissix caches its grammar in the user's home and fails at import if that cache is unwritable or damaged.
# This must happen before anything imports fissix.pygram.
driver.load_grammar = lambda path, *_args, **_keywords: tables(Path(path).read_text("utf-8"))

# Trees are walked recursively, and a sum of a thousand terms is a tree a thousand deep.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 20_000))
# A run makes millions of small objects that stay alive, and the collector would scan them over and over.
gc.set_threshold(100_000, 20, 20)
