from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.callees import Callee
from fixers.queries.purity import can_repeat
from fixers.rewrites.arguments import without
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n

_PARAMETERS = ["input_size", "hidden_size", "num_layers", "bias", "batch_first", "dropout", "bidirectional"]


class RnnDropout(Rule):
    """Drop the `dropout` of a recurrent network that has one layer.

    Dropout acts between layers, so it never had an effect there, and now warns.
    """

    name = "rnn-dropout"
    calls = ("torch.nn.LSTM", "torch.nn.GRU", "torch.nn.RNN")
    before = "encoder = nn.LSTM(8, 16, dropout=0.5)"
    after = "encoder = nn.LSTM(8, 16)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        shift = context.name(call.func) == "torch.nn.RNN"  # its fourth argument is the nonlinearity
        layers, dropout = call.arg(2, "num_layers"), call.argument(None if shift else 5, "dropout")
        if not dropout or call.starred or context.value(dropout.value).const == 0 or type(dropout.value) is n.IfExp:
            return None
        if layers is None or layers.text == "1":
            return fixed("With one layer it had no effect.", without(Callee("", call), _PARAMETERS, [dropout], context))
        if context.value(layers).const != 1 or not can_repeat(layers, context):
            return None
        edit = context.edit.wrap(dropout.value, "$it if $layers > 1 else 0", layers=layers.text)
        return fixed("With one layer it had no effect.", edit)
