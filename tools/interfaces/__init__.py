"""The parts of `tools/record_interfaces.py`.

A *snapshot* is what one release offers, as a mapping from an identity to a thing. A module's identity is its import
path, and that of anything else is `module:name`. A thing has a `kind` (module, class, function or value), and may have:

    members     each name in it, and the identity that the name stands for
    bases       the identities of a class's bases
    params      [name, kind, default]: the kind is one of `/ . * k **`, and the default is None where one is required
    says        the start of what its docstring says of each parameter
    tolerates   the names that its decorators or its body may take out of the keywords
    gives       the classes that its annotation names, each with the way to unpack it
    bound       a method whose first parameter, which `params` leaves out, is the instance
    opaque      it exists, but was not read
    dynamic     it has a `__getattr__`
"""

from typing import Any

Thing = dict[str, Any]
Snapshot = dict[str, Thing]
