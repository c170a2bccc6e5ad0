from fixers.bases.table import Move, TableRule

_WINDOWS = "hann hamming kaiser blackman blackmanharris bartlett boxcar gaussian triang tukey cosine nuttall flattop"
_FROM_NUMPY = "interp array asarray zeros ones arange exp sum mean dot argmax rand randn"
_FLATTENED = ("filters", "interpolation", "morphology", "measurements", "fourier")


class ScipyNames(TableRule):
    """Replace the names that SciPy moved or removed.

    The submodules of `scipy.ndimage` are deprecated, the windows are in `scipy.signal.windows`, and `scipy` no longer
    passes on NumPy's functions. Its `sqrt` and `log` gave complex numbers for negative ones, as `numpy.emath` does.
    """

    name = "scipy-names"
    before = "from scipy.ndimage.filters import gaussian_filter\nblurred = gaussian_filter(image, 2)"
    after = "from scipy.ndimage import gaussian_filter\nblurred = gaussian_filter(image, 2)"
    rows = {
        **{f"scipy.ndimage.{name}": Move("scipy.ndimage") for name in _FLATTENED},
        **{f"scipy.signal.{name}": Move(f"scipy.signal.windows.{name}") for name in _WINDOWS.split()},
        **{f"scipy.{name}": Move(f"numpy.{'random.' * name.startswith('rand')}{name}") for name in _FROM_NUMPY.split()},
        **{f"scipy.{name}": Move(f"numpy.emath.{name}") for name in ("sqrt", "log", "log2", "log10")},
        "scipy.signal.hanning": Move("scipy.signal.windows.hann"),
        "scipy.integrate.simps": Move("scipy.integrate.simpson"),
        "scipy.integrate.trapz": Move("scipy.integrate.trapezoid"),
        "scipy.integrate.cumtrapz": Move("scipy.integrate.cumulative_trapezoid"),
        "scipy.sparse.linalg.eigen.arpack": Move("scipy.sparse.linalg"),
        **{f"scipy.sparse.{kind}.{kind}_matrix": Move(f"scipy.sparse.{kind}_matrix") for kind in ("csr", "csc", "coo")},
    }
