from fixers.bases.defaults import Default, DefaultRule
from fixers.context import Context
from fixers.queries.callees import Callee
from fixers.queries.library import will_meet

_PADDED = """melspectrogram mfcc rms rmse chroma_stft spectral_centroid spectral_bandwidth spectral_contrast
    spectral_flatness spectral_rolloff"""
_CHANGE = "librosa-pad-mode"


def _reflect(called: Callee, context: Context) -> str | None:
    """Nothing is padded if the frames are not centred, or come from a finished spectrogram."""
    centre = called.argument(None, "center")
    if called.argument(None, "S") or centre and centre.value.text == "False":
        return None
    return "'reflect'" if will_meet(_CHANGE, context) and context.predates(_CHANGE).surely else None


class LibrosaDefaults(DefaultRule):
    """Keep the padding of librosa's spectrograms.

    The first and last frames were padded by reflection, and are now padded with zeros.
    """

    name = "librosa-defaults"
    example_era = ((1, 4), (3, 7))
    before = "import librosa\nframes = librosa.stft(wave, n_fft=512)"
    after = "import librosa\nframes = librosa.stft(wave, n_fft=512, pad_mode='reflect')"
    defaults = {
        **{
            f"librosa.{path}stft": Default(7, "pad_mode", _reflect, _CHANGE) for path in ("", "core.", "core.spectrum.")
        },
        **{f"librosa.feature.{name}": Default(None, "pad_mode", _reflect, _CHANGE) for name in _PADDED.split()},
    }
