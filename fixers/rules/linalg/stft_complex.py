from fixers.analysis.values import agreed
from fixers.context import Context
from fixers.edits.model import Edit
from fixers.findings import fixed, todo
from fixers.queries.origins import history, operation_of
from fixers.queries.purity import Cost, can_repeat
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_MAKE_COMPLEX = ("view_as_complex", "complex", "polar")
_MAKE_PAIRS = ("view_as_real", "stft")


class StftComplex(Rule):
    """Keep the pairs of reals that `stft` gave and `istft` took.

    Both now work on complex tensors, and warn unless the rectangular window is stated.
    """

    name = "stft-complex"
    calls = ("torch.stft", "torch.istft")
    methods = ("stft", "istft")
    example_era = ((1, 4), (3, 7))
    before = "spectrum = torch.stft(wave, 400, window=hann)"
    after = "spectrum = torch.view_as_real(torch.stft(wave, 400, window=hann, return_complex=True))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        operation, edit = context.tensor_call(call), context.edit
        if not operation or not (operation.skip or context.value(operation.subject).is_tensor):
            return None
        if not context.predates("stft-complex").maybe:
            return None
        if call.argument(None, "frame_length") or call.argument(None, "fft_size"):
            return todo("This is the stft of torch 0.4.0, which did not centre and put time before frequency.")
        if (
            call.argument(None, "**")
            and not operation.argument(8, "return_complex")
            and not context.predates("linalg-added").surely
        ):
            return todo(
                "These now work on complex tensors. Check that the arguments state return_complex and a window."
            )
        subject, edits = operation.subject, list[Edit]()
        length = operation.arg(2, "win_length")
        length = operation.arg(0, "n_fft") if not length or length.text == "None" else length
        if (
            length
            and not call.starred
            and not operation.argument(3, "window")
            and can_repeat(length, context, Cost.COMPUTATION)
        ):
            device = ", device=$x.device" * isinstance(subject, n.Name | n.Attribute)
            edits.append(edit.add_argument(call, f"window=torch.ones($n{device})", n=length, x=subject))
        if operation.op == "istft":
            pairs = _holds_pairs(subject, context)
            wrapped = edit.wrap(subject, "torch.view_as_complex($it.contiguous())")
            if pairs is None and not context.predates("linalg-added").surely:
                return todo("istft now refuses pairs of reals. If that is what it gets, view them as complex.", wrapped)
            edits += [] if pairs is False else [wrapped]
        elif (asked := operation.arg(8, "return_complex")) is None or asked.text in ("False", "None"):
            stated = edit.replace(asked, "True") if asked else edit.add_argument(call, "return_complex=True")
            if asked or context.predates("linalg-added").surely or _holds_pairs(subject, context) is not False:
                edits += [stated, edit.wrap(call, "torch.view_as_real($it)")]
        return fixed("State the window and the form of the spectrum.", edits) if edits else None


def _holds_pairs(spectrum: Node, context: Context) -> bool | None:
    known, answers = _MAKE_COMPLEX + _MAKE_PAIRS, set[bool]()
    for step in history(spectrum, context, lambda step: operation_of(step, context) not in known):
        asked = step.arg(None, "return_complex") if isinstance(step, n.Call) else None
        name = operation_of(step, context)
        if isinstance(step, n.Number) and step.label.endswith("j") or (asked and asked.text == "True"):
            answers.add(False)
        elif name in known:
            answers.add(name in _MAKE_PAIRS)
        elif name in ("stack", "cat") and isinstance(step, n.Call) and (dim := step.arg(1, "dim")) and dim.text == "-1":
            answers.add(True)
    if answers:
        return agreed(answers)
    return True if (context.value(spectrum).shape or (None,))[-1] == 2 else None
