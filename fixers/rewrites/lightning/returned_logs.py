"""Lightning used to log and monitor the numbers in a dict that a step or a hook returned."""

from collections.abc import Iterator, Sequence

from fixers.context import Context
from fixers.findings import Proposal, fixed, todo
from fixers.queries.classes import family
from fixers.rewrites.definitions import below_imports, free_name
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_HELPER = '''
    def NAME(module, output):
        """Log the numbers under 'log', show those under 'progress_bar', and let callbacks monitor all."""
        if isinstance(output, dict):
            logged, shown = output.get('log', {}), output.get('progress_bar', {})
            for name, value in {**output, **shown, **logged}.items():
                if isinstance(value, numbers.Real) or torch.is_tensor(value) and value.numel() == 1:
                    number = torch.as_tensor(value).detach().float()
                    module.log(name, number, logger=name in logged, prog_bar=name in shown)
        return output
'''


def logged(values: Sequence[Node], context: Context) -> Iterator[Proposal]:
    """`log` refuses a name that it was given with other options, so a module that calls it is left to a person."""
    message = "What this returns is no longer logged or monitored"
    for value in values:
        cls = value.enclosing(n.ClassDef)
        if not cls or any("self.log(" in it.text or "self.log_dict(" in it.text for it in family(cls, context)):
            yield todo(f"{message}. Give it to self.log.", at=value)
        else:
            name = free_name("log_returned", value, context)
            helper = below_imports(_HELPER.replace("NAME", name), value, context)
            wrapped = context.edit.wrap(value, f"{name}(self, $it)")
            yield fixed(f"{message}, so a function here does that.", helper, wrapped, at=value)
