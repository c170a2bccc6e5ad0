from fixers.bases.old_call import OldCall, OldCallRule
from fixers.edits.model import Code
from fixers.findings import fixed, todo
from fixers.queries.origins import made_by
from fixers.queries.purity import Cost, can_repeat
from fixers.rule import Outcome
from fixers.syntax import nodes as n

_COMMON = "x|input signal_ndim normalized"


class Fourier(OldCallRule):
    """Move `fft`, `ifft`, `rfft` and `irfft` to the `torch.fft` module.

    They worked on pairs of reals in a last dimension of size 2, and the module works on complex tensors. Without
    `signal_sizes`, `irfft` gave an odd length, where the new default is even.
    """

    name = "fourier"
    example_era = ((1, 4), (3, 7))
    before = "spectrum = torch.rfft(signal, 1)"
    after = "spectrum = torch.view_as_real(torch.fft.rfft(signal))"
    signatures = {
        "fft": _COMMON,
        "ifft": _COMMON,
        "rfft": f"{_COMMON} onesided",
        "irfft": f"{_COMMON} onesided signal_sizes",
    }

    def port(self, old: OldCall) -> Outcome:
        if "signal_ndim" not in old.given:
            return None
        count = old.context.value(old.given["signal_ndim"]).const
        suffix, options = {1: "", 2: "2"}.get(count, "n"), []
        if old.op == "irfft":
            if not (size := _output_size(old, count)):
                return todo("Use torch.fft.irfftn on torch.view_as_complex(...), and state the size of the output.")
            options.append(size)
        if suffix == "n":
            options.append(old.code("dim=(-3, -2, -1)" if count else "dim=tuple(range(-$signal_ndim, 0))"))
        if old.flag("normalized", False) is not False:
            options.append(old.code("norm=$it", it=old.choice("normalized", False, "'ortho'", "None")))
        function = old.code(f"torch.fft.{old.op}{suffix}")
        if old.op == "rfft":
            function = old.choice("onesided", True, function, f"torch.fft.fft{suffix}")
        template = "$f($signal, $options)" if old.op == "irfft" else "torch.view_as_real($f($signal, $options))"
        signal = old.given["x"] if old.op == "rfft" else as_complex(old)
        return fixed("Use the torch.fft module.", old.replaced(template, f=function, signal=signal, options=options))


def as_complex(old: OldCall) -> Code:
    """A complex view needs each pair to lie side by side."""
    paired = made_by(old.given["x"], old.context, "fft", "ifft", "rfft", "stft", "contiguous")
    return old.code("torch.view_as_complex($x)" if paired else "torch.view_as_complex($x.contiguous())")


def _output_size(old: OldCall, count: int | None) -> Code | None:
    sizes = old.given.get("signal_sizes")
    if sizes and sizes.text not in ("None", "()", "[]"):
        if count != 1:
            return old.code("s=$signal_sizes")
        single = isinstance(sizes, n.Tuple | n.List) and len(sizes.children) == 1
        return old.code("n=$it", it=sizes.children[0]) if single else old.code("n=$signal_sizes[-1]")
    if not can_repeat(old.given["x"], old.context, Cost.COMPUTATION):
        return None
    last = old.choice("onesided", True, old.code("2 * $x.size(-2) - 1"), old.code("$x.size(-2)"))
    if count == 1:
        return old.code("n=$last", last=last)
    leading = {2: "$x.size(-3)", 3: "$x.size(-4), $x.size(-3)"}.get(count or 0, "*$x.shape[-$signal_ndim - 1:-2]")
    return old.code(f"s=({leading}, $last)", last=last)
