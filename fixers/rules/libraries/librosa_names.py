from fixers.bases.library import LibraryNames
from fixers.bases.table import Advice, Inline, Move
from fixers.context import Context
from fixers.findings import todo
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class LibrosaNames(LibraryNames):
    """Replace the functions that librosa renamed or removed.

    `write_wav` stored floats unrounded, which soundfile does only when asked.
    """

    name = "librosa-names"
    change = "librosa-names-removed"
    labels = ((n.Argument, "res_type"),)
    example_era = ((1, 4), (3, 7))
    before = "import librosa\nloudness = librosa.feature.rmse(S=frames)"
    after = "import librosa\nloudness = librosa.feature.rms(S=frames)"
    parameters = {
        "librosa.feature.rmse": "* y S frame_length hop_length center pad_mode",
        "librosa.display.waveplot": "y * sr max_points x_axis offset",
    }
    rows = {
        "librosa.feature.rmse": Move("librosa.feature.rms"),
        "librosa.display.waveplot": Move("librosa.display.waveshow"),
        "librosa.output": Advice("Use soundfile.write, with subtype='FLOAT'."),
        "librosa.output.write_wav": Inline("path y sr", "soundfile.write($path, $y.T, $sr, 'FLOAT', format='WAV')"),
        "librosa.logamplitude": Advice("Use librosa.power_to_db, whose `ref_power` is now `ref`."),
        "librosa.util.example_audio_file": Advice("Use librosa.example('vibeace'), which downloads the file."),
    }

    def transform(self, node: Node, context: Context) -> Outcome:
        if not isinstance(node, n.Argument):
            return super().transform(node, context)
        ours = isinstance(node.parent, n.Call) and (context.name(node.parent.func) or "").startswith("librosa.")
        filtered = str(context.value(node.value).const).startswith("kaiser")
        if ours and filtered and context.predates("librosa-resampy-optional").maybe and self.applies(context):
            return todo("librosa no longer installs resampy, which has this filter. Add it to the requirements.")
        return None
