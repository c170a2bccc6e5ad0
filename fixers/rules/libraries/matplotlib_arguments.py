from collections.abc import Iterator

from fixers.bases.library import LibraryArguments
from fixers.context import Context
from fixers.findings import Proposal
from fixers.rewrites.rows import Becomes
from fixers.syntax import nodes as n

_SCALE = {
    **{f"{name}{axis}": Becomes(f"{name}=$it") for name in ("base", "subs", "linthresh", "linscale") for axis in "xy"},
    **{f"nonpos{axis}": Becomes("nonpositive=$it") for axis in "xy"},
}
_BY_NAME = {
    **dict.fromkeys(("xscale", "yscale", "set_xscale", "set_yscale", "semilogx", "semilogy"), _SCALE),
    "hist": {"normed": Becomes("density=$it")},
    "grid": {"b": Becomes("visible=$it")},
    "savefig": {
        "quality": Becomes("pil_kwargs={'quality': $it}"),
        **dict.fromkeys(("papertype", "frameon"), Becomes(None, {"None": ""})),
        # These never were its parameters, and it passed over them.
        **dict.fromkeys(("figsize", "bbox", "box_inches", "tight_layout", "type"), Becomes("")),
    },
}


class MatplotlibArguments(LibraryArguments):
    """Rename the keywords of matplotlib's scales, `hist`, `grid` and `savefig`.

    `savefig` also used to pass over keywords that it did not know.
    """

    name = "matplotlib-arguments"
    change = "matplotlib-names-removed"
    methods = tuple(_BY_NAME)
    example_era = ((1, 4), (3, 7))
    before = "import matplotlib.pyplot as plt\nplt.yscale('log', basey=2)"
    after = "import matplotlib.pyplot as plt\nplt.yscale('log', base=2)"
    arguments = {f"matplotlib.pyplot.{name}": rows for name, rows in _BY_NAME.items()}

    def callee(self, call: n.Call, context: Context) -> str | None:
        """Figures and axes have methods with the same keywords."""
        name = context.name(call.func)
        own = call.receiver and context.facts.defines(call.receiver, call.func.label)
        return name if name or own else f"matplotlib.pyplot.{call.method}"

    def transform(self, call: n.Call, context: Context) -> Iterator[Proposal]:
        if any(summary.uses("matplotlib") for summary in context.facts.project.summaries):
            yield from super().transform(call, context)
