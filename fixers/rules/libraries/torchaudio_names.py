from fixers.bases.library import LibraryNames, proposals
from fixers.bases.table import Advice, Inline, Move, Row
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.queries import bindings
from fixers.queries.arguments import bind_values
from fixers.queries.uses import call_of
from fixers.rewrites.rows import Becomes, port_arguments
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_HELPERS = {
    "torchaudio.load": '''
        def load_audio(filepath, frame_offset=0, num_frames=-1, channels_first=True):
            """The samples between -1 and 1, and their rate."""
            data, rate = soundfile.read(filepath, num_frames, frame_offset, dtype='float32', always_2d=True)
            return torch.from_numpy(data.T.copy() if channels_first else data), rate
    ''',
    "torchaudio.save": '''
        def save_audio(filepath, src, sample_rate, channels_first=True):
            """Floats go into a WAV file unrounded."""
            exact = src.is_floating_point() and str(filepath).lower().endswith('.wav')
            data = (src.t() if channels_first else src).detach().cpu().numpy()
            soundfile.write(filepath, data, sample_rate, 'FLOAT' if exact else None)
    ''',
    "torchaudio.info": """
        def audio_info(filepath):
            it = soundfile.info(filepath)
            return types.SimpleNamespace(sample_rate=it.samplerate, num_frames=it.frames, num_channels=it.channels)
    """,
}
_TAKEN = {
    "torchaudio.load": "filepath frame_offset num_frames",
    "torchaudio.save": "filepath src sample_rate channels_first",
    "torchaudio.info": "filepath",
}
_USUAL = ("normalize=True", "normalization=True")
_FIELDS = ("sample_rate", "num_frames", "num_channels")
_METHODS = {"'sinc_interpolation'": "sinc_interp_hann", "'kaiser_window'": "sinc_interp_kaiser"}
_RESAMPLING = {"resampling_method": Becomes(None, {old: f"resampling_method='{new}'" for old, new in _METHODS.items()})}
_RESAMPLERS = ("torchaudio.transforms.Resample", "torchaudio.functional.resample")
_BACKEND = "torchaudio.set_audio_backend"


class TorchaudioNames(LibraryNames):
    """Read and write sound with soundfile, and replace the names that torchaudio removed.

    torchaudio no longer has backends or `info`, and its `load` and `save` need TorchCodec and FFmpeg. Code that is
    known to be older gets small functions on soundfile instead, which was one of those backends.
    """

    name = "torchaudio-names"
    change = "torchaudio-backends-removed"
    example_era = ((1, 8), (3, 8))
    before = "import torchaudio\ntorchaudio.set_audio_backend('sox_io')\nmel = torchaudio.transforms.MelSpectrogram()"
    after = "import torchaudio\nmel = torchaudio.transforms.MelSpectrogram()"
    helpers = _HELPERS
    rows = {
        **{name: Move(name) for name in _RESAMPLERS},
        _BACKEND: Inline("backend", "None"),
        "torchaudio.functional.create_fb_matrix": Move("torchaudio.functional.melscale_fbanks"),
        "torchaudio.functional.angle": Inline("complex_tensor", "torch.view_as_complex($complex_tensor).angle()"),
        "torchaudio.functional.istft": Advice("Use torch.istft, on a complex tensor."),
        "torchaudio.functional.complex_norm": Advice("Take `abs()` of the complex tensor, and raise it to the power."),
        "torchaudio.sox_effects": Advice("Use the filters of torchaudio.functional, or run SoX."),
    }

    def transform(self, node: Node, context: Context) -> Outcome:
        name, call = context.name(node), call_of(node)
        if name in _RESAMPLERS:
            return list(port_arguments(call, _RESAMPLING, context)) if call else None
        if name in ("torchaudio.load", "torchaudio.save") and not _needs_soundfile(context):
            return None
        if isinstance(node, n.Alias) and name in _HELPERS:
            calls = [call_of(use) for use in bindings.uses_of(node, context)]
            if not all(call and _fits(call, name, context) for call in calls):
                return None
        return super().transform(node, context)

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        call = call_of(node)
        if name == _BACKEND and call and isinstance(call.parent, n.ExprStatement):
            return fixed("torchaudio no longer has backends.", context.edit.delete(call.parent))
        if name in _HELPERS and not (call and _fits(call, name, context)):
            cure = (
                "Use soundfile.info." if name.endswith("info") else "Install torchcodec and FFmpeg, or use soundfile."
            )
            return todo(f"{name} no longer works as it did. {cure}")
        idle = [it for it in call.arguments if it.text.replace(" ", "") in _USUAL] if call else []
        dropped = (
            [fixed("That is what the function here does.", context.edit.remove_items(call, idle))]
            if call and idle
            else []
        )
        return [*proposals(super().use(node, name, row, context)), *dropped]


def _needs_soundfile(context: Context) -> bool:
    has_codec = any(summary.uses("torchcodec") for summary in context.facts.project.summaries)
    return context.predates("torchaudio-backends-removed").surely and not has_codec


def _fits(call: n.Call, name: str, context: Context) -> bool:
    """Whether the helper takes these arguments, and gives what is read of the result."""
    more = " channels_first" if name == "torchaudio.load" and len(call.args) < 4 else ""
    more += "".join(f" {it.label}" for it in call.arguments if it.text.replace(" ", "") in _USUAL)
    if bind_values(call, _TAKEN[name] + more) is None:
        return False
    uses = context.facts.uses(call) if name == "torchaudio.info" else ()
    return all(isinstance(use.parent, n.Attribute) and use.parent.label in _FIELDS for use in uses)
