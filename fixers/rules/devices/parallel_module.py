import re

from fixers.analysis.version_tests import arms_of, tests_of
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.devices.guards import is_gpu_only, is_guarded
from fixers.queries.purity import is_dotted_name
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_PARALLEL = "torch.nn.DataParallel"
_KNOWS = re.compile(r"(?i)parallel|module|distrib|ddp|isinstance|type\(")


class ParallelModule(Rule):
    """Reach the model inside a `DataParallel` that is only there on a GPU.

    Where the wrapper is made under a test for a GPU and `.module` is read without one, the program stops on the CPU.
    """

    name = "parallel-module"
    labels = ((n.Attribute, "module"),)
    example_era = ((1, 4), (3, 6))
    before = """
        net = nn.Linear(2, 2)
        if torch.cuda.device_count() > 1:
            net = nn.DataParallel(net)
        state = net.module.state_dict()
    """
    after = before.replace("net.module", "getattr(net, 'module', net)")

    def transform(self, read: n.Attribute, context: Context) -> Outcome:
        net = read.value
        if is_stored(read) or not is_dotted_name(net) or context.facts.is_a(net, _PARALLEL):
            return None
        made = [it for it in context.facts.origins(net) if isinstance(it, n.Call)]
        wrappers = [it for it in made if context.name(it.func) == _PARALLEL]
        if not any(is_guarded(it) and not _is_always_made(it) for it in wrappers):
            return None
        if not is_gpu_only(read, context) or _is_checked(read):
            return None
        edit = context.edit.replace(read, "getattr($net, 'module', $net)", net=net)
        return fixed("Without a GPU, the model is not wrapped.", edit)


def _is_always_made(wrapper: Node) -> bool:
    choice = wrapper.enclosing(n.If, n.IfExp)
    if not isinstance(choice, n.If | n.IfExp):
        return False
    arms = arms_of(choice)
    return len(arms) > len(tests_of(choice)) and all("Parallel" in arm.text for arm in arms)


def _is_checked(read: Node) -> bool:
    around = list(read.ancestors())
    tests = (test for it in around if isinstance(it, n.If | n.IfExp) for test in tests_of(it))
    tried = any(isinstance(it, n.Try) and it.handlers and len(it.body.statements) == 1 for it in around)
    return tried or any(_KNOWS.search(test.text) for test in tests)
