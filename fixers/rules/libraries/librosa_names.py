from fixers.bases.library import LibraryNames
from fixers.bases.table import Advice, Inline, Move


class LibrosaNames(LibraryNames):
    """Replace the functions that librosa renamed or removed.

    `write_wav` stored floats unrounded, which soundfile does only when asked.
    """

    name = "librosa-names"
    change = "librosa-names-removed"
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
