from collections.abc import Iterator

from fixers.analysis.values import FLOAT
from fixers.bases.library import LibraryNames, proposals
from fixers.bases.table import Advice, Inline, Move, Row
from fixers.context import Context
from fixers.findings import Proposal, fixed, todo
from fixers.queries.arguments import bind
from fixers.queries.library import is_guarded, will_meet
from fixers.queries.origins import verbatim
from fixers.queries.purity import can_repeat
from fixers.queries.uses import call_of
from fixers.rewrites.rows import Becomes, port_arguments
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_SSIM = ("skimage.measure.compare_ssim", "skimage.metrics.structural_similarity")
_PSNR = "im_true>image_true im_test>image_test * data_range"
_MOVED = """measure.compare_ssim:metrics.structural_similarity measure.compare_psnr:metrics.peak_signal_noise_ratio
    measure.simple_metrics.compare_psnr:metrics.peak_signal_noise_ratio measure.compare_mse:metrics.mean_squared_error
    measure.compare_nrmse:metrics.normalized_root_mse measure.marching_cubes_lewiner:measure.marching_cubes
    color.rgb2grey:color.rgb2gray color.grey2rgb:color.gray2rgb feature.greycomatrix:feature.graycomatrix
    feature.greycoprops:feature.graycoprops morphology.watershed:segmentation.watershed
    morphology.skeletonize_3d:morphology.skeletonize transform.match_histograms:exposure.match_histograms"""
_WITH_CHANNELS = """metrics.structural_similarity filters.gaussian filters.unsharp_mask transform.rescale feature.hog
    transform.pyramid_gaussian transform.pyramid_reduce transform.pyramid_expand exposure.match_histograms
    restoration.denoise_tv_chambolle restoration.denoise_wavelet restoration.denoise_nl_means
    restoration.denoise_bilateral restoration.estimate_sigma segmentation.slic util.montage"""
_CHANNELS = {
    "multichannel": Becomes(
        "channel_axis=-1 if $it else None", {"True": "channel_axis=-1", "False": "channel_axis=None", "None": ""}
    )
}


class SkimageNames(LibraryNames):
    """Replace the functions that scikit-image moved, and `multichannel` by `channel_axis`.

    `structural_similarity` passes over `multichannel` in silence, and no longer takes floats without `data_range`.
    It took them to lie between -1 and 1, so the old number is that of `data_range=2`, though 1 was mostly meant.
    """

    name = "skimage-names"
    change = "skimage-names-removed"
    example_era = ((1, 4), (3, 7))
    before = "from skimage.measure import compare_psnr\nscore = compare_psnr(truth, guess)"
    after = "from skimage.metrics import peak_signal_noise_ratio\nscore = peak_signal_noise_ratio(truth, guess)"
    parameters = {
        "skimage.measure.compare_ssim": "X>im1 Y>im2 * win_size gradient data_range",
        "skimage.measure.compare_psnr": _PSNR,
        "skimage.measure.simple_metrics.compare_psnr": _PSNR,
        "skimage.measure.compare_mse": "im1>image0 im2>image1 *",
        "skimage.measure.compare_nrmse": "im_true>image_true im_test>image_test * norm_type>normalization",
        "skimage.measure.marching_cubes_lewiner": "volume level * spacing gradient_direction step_size",
    }
    rows = {
        **{f"skimage.{name}": Move(f"skimage.{name}") for name in _WITH_CHANNELS.split()},
        **{f"skimage.{pair.split(':')[0]}": Move(f"skimage.{pair.split(':')[1]}") for pair in _MOVED.split()},
        "skimage.util.pad": Move("numpy.pad"),
        "skimage.draw.circle": Inline("r c radius", "skimage.draw.disk(($r, $c), $radius)"),
        "skimage.feature.register_translation": Advice("Use skimage.registration.phase_cross_correlation."),
    }

    def transform(self, node: Node, context: Context) -> Iterator[Proposal]:
        moved, call = super().transform(node, context), call_of(node)
        yield from proposals(moved)
        if call and will_meet(self.change, context) and not is_guarded(call, context, frozenset({"TypeError"})):
            yield from port_arguments(call, _CHANNELS, context)
            if context.name(node) in _SSIM and not call.argument(4, "data_range") and not call.starred:
                yield from _data_range(call, context)

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        call = call_of(node)
        if call and name == "skimage.draw.circle" and len(given := bind(call, "r c radius shape") or {}) == 4:
            parts = {key: argument.value for key, argument in given.items()}
            disk = context.edit.replace(call, "skimage.draw.disk(($r, $c), $radius, shape=$shape)", **parts)
            return fixed("circle is now disk.", disk)
        return super().use(node, name, row, context)


def _data_range(call: n.Call, context: Context) -> Iterator[Proposal]:
    image, message = call.arg(0), "Floats now need data_range. They were taken to lie between -1 and 1."
    dtype = context.value(image).dtype if image else None
    if dtype not in (None, FLOAT) or not context.predates("skimage-data-range").surely:
        return
    if dtype == FLOAT:
        yield fixed(message, context.edit.add_argument(call, "data_range=2"))
    elif image and can_repeat(image, context):
        either = "data_range=2 if $image.dtype.kind == 'f' else None"
        yield fixed(message, context.edit.add_argument(call, either, image=verbatim(image)))
    else:
        yield todo(f"{message} If these are floats, give data_range=2.")
