from fixers.context import Context
from fixers.findings import fixed, note
from fixers.rule import Outcome, Rule
from fixers.syntax.nodes import Call


class ChainMatmul(Rule):
    """Replace `chain_matmul` by `torch.linalg.multi_dot`.

    It is deprecated. Its successor takes one list, of at least two matrices.
    """

    name = "chain-matmul"
    calls = ("torch.chain_matmul",)
    before = "product = torch.chain_matmul(a, b, c)"
    after = "product = torch.linalg.multi_dot([a, b, c])"

    def transform(self, call: Call, context: Context) -> Outcome:
        if any(each.label not in ("", "*") for each in call.arguments) or (len(call.args) < 2 and not call.starred):
            return note("chain_matmul is deprecated. torch.linalg.multi_dot takes a list of two or more matrices.")
        alone = len(call.arguments) == 1
        template = "torch.linalg.multi_dot($matrices)" if alone else "torch.linalg.multi_dot([$matrices])"
        matrices = call.arguments[0].value if alone else call.arguments
        return fixed("Use multi_dot.", context.edit.replace(call, template, matrices=matrices))
