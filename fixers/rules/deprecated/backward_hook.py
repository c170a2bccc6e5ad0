from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.hooks import hook_functions, returns_something
from fixers.queries.uses import call_of, mentioning
from fixers.rewrites.definitions import below_imports, free_name
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_FOR_ALL = "torch.nn.modules.module.register_module_backward_hook"
_HELPER = '''
    def NAME(hook, module, inputs, output):
        """As a forward hook: have `hook` called with the gradients of the module's last operation."""
        while not torch.is_tensor(output):
            output = next(filter(torch.is_tensor, output.values())) if isinstance(output, dict) else output[0]
        if output.grad_fn is not None:
            output.grad_fn.register_hook(functools.partial(hook, module))
'''
_SUCCESSOR = "register_full_backward_hook passes other gradients, and raises beside an operation in place"
_LAST_OPERATION = (
    "grad_input holds the gradients of the module's last operation, which may be another one today. "
    "For those of the module's inputs, use register_full_backward_hook."
)


class BackwardHook(Rule):
    """Hook the gradient of a module's output without `register_backward_hook`.

    That method warns. Its successor, the full hook, passes other gradients and raises next to `ReLU(inplace=True)`. So
    the file gains a short forward hook that does what the old method did, and the user's hook stays as it is.
    """

    name = "backward-hook"
    calls = (_FOR_ALL,)
    methods = ("register_backward_hook",)
    example_era = ((1, 4), (3, 7))
    before = after = "layer.register_backward_hook(keep)\nlayer._backward_hooks.clear()"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        hook, edit, for_all = call.arg(0, "hook"), context.edit, context.name(call.func) == _FOR_ALL
        if not hook or call.receiver and not for_all and context.facts.defines(call.receiver, call.func.label):
            return None
        if not context.predates("torch-2").maybe:
            return note(f"This is deprecated, and stays: {_SUCCESSOR}.")
        if obstacle := _obstacle(context):
            return todo(f"This is deprecated. No forward hook can stand in, since {obstacle}; and {_SUCCESSOR}.")
        helper = free_name("hook_gradients", call, context)
        renamed = edit.retarget(call.func, _FOR_ALL.replace("backward", "forward")) if for_all else None
        done = fixed(
            "Hook the same gradients from a forward hook.",
            renamed or edit.rename(call.func, "register_forward_hook"),
            edit.wrap(hook, f"functools.partial({helper}, $it)"),
            below_imports(_HELPER.replace("NAME", helper), call, context),
        )
        return [done, note(_LAST_OPERATION)] if any(map(_reads_inputs, hook_functions(hook, context))) else done


def _obstacle(context: Context) -> str | None:
    if not {"_backward_hooks", "_forward_hooks"}.isdisjoint(context.facts.project.mentioned):
        return "the project reads or clears the modules' tables of hooks"
    calls = filter(None, map(call_of, mentioning("register_forward_hook", context)))
    hooks = (function for call in calls if (hook := call.arg(0, "hook")) for function in hook_functions(hook, context))
    return "a forward hook may replace the output" if any(returns_something(it, context) for it in hooks) else None


def _reads_inputs(hook: n.FunctionDef | n.Lambda) -> bool:
    names = [parameter.name for parameter in hook.parameters.items]
    return len(names) >= 3 and any(it.label == names[-2] for it in hook.body.find(n.Name))
