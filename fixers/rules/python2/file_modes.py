from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries.python2.dialect import under_version_test
from fixers.queries.python2.text_values import OPENERS, mode_edits, other_content
from fixers.rule import Outcome
from fixers.syntax import nodes as n

_MESSAGES = {
    None: "The U mode is gone, and is the default.",
    "bytes": "This file holds bytes.",
    "text": "This file holds text.",
    "csv": "csv reads and writes text.",
}


class FileModes(Python2Rule):
    """Open a file in binary mode for a pickle, and in text mode for CSV, JSON and lines of text.

    The mode made no difference in Python 2 on Linux and macOS. Lines that the project decodes, hashes or copies to a
    binary file stay bytes. The `U` mode went in Python 3.11.
    """

    name = "file-modes"
    calls = OPENERS
    before = "import pickle\npickle.dump(vocab, open(path, 'w'))"
    after = "import pickle\npickle.dump(vocab, open(path, 'wb'))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if under_version_test(call, context) or not (edits := mode_edits(call, context)):
            return None
        content = other_content(call, context)
        if content == "both":
            return todo("This file is used both for text and for bytes. Open it in the mode that each use needs.")
        return fixed(_MESSAGES[content], edits)
