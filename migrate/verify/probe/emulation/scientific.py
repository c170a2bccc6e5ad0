"""SciPy's old names, and the image functions of `scipy.misc`."""

from importlib import import_module
from typing import Any

import numpy as np

from .facade import gone, moved
from .registry import changed, defaulting, restored

_FILTERS = {"nearest": 0, "lanczos": 1, "bilinear": 2, "bicubic": 3, "cubic": 3}
_WINDOWS = (
    "hann",
    "hamming",
    "kaiser",
    "blackman",
    "blackmanharris",
    "bartlett",
    "gaussian",
    "tukey",
    "triang",
    "boxcar",
)

moved(
    "scipy-names-removed",
    {
        **{f"scipy.misc.{name}": f"scipy.special:{name}" for name in ("logsumexp", "comb", "factorial")},
        **{f"scipy.signal.{name}": f"scipy.signal.windows:{name}" for name in _WINDOWS},
        "scipy.signal.hanning": "scipy.signal.windows:hann",
        "scipy.integrate.simps": "scipy.integrate:simpson",
        "scipy.integrate.trapz": "scipy.integrate:trapezoid",
        "scipy.integrate.cumtrapz": "scipy.integrate:cumulative_trapezoid",
        "scipy.interp": "numpy:interp",
    },
)
# Projects kept an old SciPy for years after "scipy-misc-removed", so its functions stay as long as the rest.
gone("scipy-names-removed", {"scipy.misc": None})
changed("scipy-mode-dims", "scipy.stats.mode")(defaulting(3, "keepdims", True))


@restored("scipy-names-removed", "scipy.misc.bytescale")
def bytescale(data: Any, cmin: Any = None, cmax: Any = None, high: int = 255, low: int = 0) -> Any:
    """Anything but bytes is stretched over the whole range."""
    if data.dtype == np.uint8:
        return data
    bottom, top = data.min() if cmin is None else cmin, data.max() if cmax is None else cmax
    stretched = (data - bottom) * float((high - low) / float(top - bottom or 1)) + low
    return (stretched.clip(low, high) + 0.5).astype(np.uint8)


@restored("scipy-names-removed", "scipy.misc.toimage")
def toimage(
    arr: Any,
    high: int = 255,
    low: int = 0,
    cmin: Any = None,
    cmax: Any = None,
    mode: str | None = None,
    channel_axis: int | None = None,
) -> Any:
    image, data = import_module("PIL.Image"), np.asarray(arr)
    if data.ndim == 2 and mode == "F":
        return image.fromarray(data.astype(np.float32))
    if mode not in (None, "L", "P", "RGB", "RGBA"):
        raise NotImplementedError(f"scipy.misc.toimage is not emulated for mode {mode!r}")
    if data.ndim == 3:
        axis = data.shape.index(3 if 3 in data.shape else 4) if channel_axis is None else channel_axis
        data = np.moveaxis(data, axis, -1)
    return image.fromarray(np.ascontiguousarray(bytescale(data, cmin, cmax, high, low)))


@restored("scipy-names-removed", "scipy.misc.fromimage")
def fromimage(im: Any, flatten: bool = False, mode: str | None = None) -> Any:
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    if mode not in (None, im.mode):
        im = im.convert(mode)
    return np.array(im.convert("F") if flatten else im.convert("L") if im.mode == "1" else im)


@restored("scipy-names-removed", "scipy.misc.imread", "scipy.ndimage.imread")
def imread(name: Any, flatten: bool = False, mode: str | None = None) -> Any:
    with import_module("PIL.Image").open(name) as image:
        return fromimage(image, flatten, mode)


@restored("scipy-names-removed", "scipy.misc.imsave")
def imsave(name: Any, arr: Any, format: str | None = None) -> None:
    toimage(arr, channel_axis=2).save(name, format)


@restored("scipy-names-removed", "scipy.misc.imresize")
def imresize(arr: Any, size: Any, interp: str = "bilinear", mode: str | None = None) -> Any:
    """An integer size is a percentage, a float is a factor, and a pair is height and width."""
    image = toimage(arr, mode=mode)
    if np.isscalar(size):
        factor = size / 100 if isinstance(size, int | np.integer) else size
        size = int(image.height * factor), int(image.width * factor)
    return fromimage(image.resize((size[1], size[0]), _FILTERS[interp]))


@restored("scipy-names-removed", "scipy.misc.imrotate")
def imrotate(arr: Any, angle: float, interp: str = "bilinear") -> Any:
    return fromimage(toimage(arr).rotate(angle, _FILTERS[interp]))
