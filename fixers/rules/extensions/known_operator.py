import re
from collections.abc import Iterator, Mapping

from fixers.bases.file_rule import FileRule, PortedCode
from fixers.findings import Remark
from fixers.native.code import NATIVE, live_code

_OPERATORS = {
    "nms": (
        r"(?i)\bvoid\s+nms_kernel\s*\(|\bnms_cpu_kernel\s*\([^;{]*\{|\bint\s+cpu_nms\s*\([^;{]*\{",
        "It returns the kept boxes in the order of their scores.",
        {
            r"\b(x?x2|right)\w*\s*-\s*(x?x1|left)\w*\s*\+\s*1\b": "This copy adds 1 to widths and heights, so add 1 to"
            " x2 and y2 before the call.",
            r"\b(ovr|iou)\s*>=": "It also drops a box whose overlap equals the threshold, unlike torchvision.",
        },
    ),
    "roi_align": (
        r"(?i)\bvoid\s+roi_?align_?forward\w*\s*\([^;{]*\{",
        "Its `aligned=False` is the original operator, and `aligned=True` shifts boxes by half a pixel.",
        {r"(?s)\A(?!.*sampl(ing_ratio|e_num))": "This copy samples each bin at one corner, so results differ."},
    ),
    "roi_pool": (
        r"(?i)\bvoid\s+roi_?pool_?f\w*\s*\([^;{]*\{",
        "It rounds the boxes as the original operator does.",
        {},
    ),
    "deform_conv2d": (
        r"\bvoid\s+(modulated_)?deformable_im2col_\w*kernel\w*\s*\(",
        "It takes the modulation as `mask`, and finds the groups from the shapes. Sums run in another order.",
        {},
    ),
}
_OTHER_BOXES = re.compile(r"(?i)rotat|3d|poly|bev|quadri")


class KnownOperator(FileRule):
    """Note an extension that is a copy of an operator which torchvision now has, and how their results differ.

    With torchvision's, nothing needs compiling. It is not swapped in, since the copies differ in their details.
    """

    name = "known-operator"
    files = NATIVE
    example_files = ("nms.cu", "setup.py")
    before = after = "__global__ void nms_kernel(const int n, const float threshold, const float *boxes) {}"

    def examine(self, texts: Mapping[str, str], port: PortedCode) -> Iterator[Remark]:
        codes = {path: live_code(text) for path, text in texts.items() if not _OTHER_BOXES.search(path)}
        for operator, (sign, remark, differences) in _OPERATORS.items():
            for path, code in codes.items():
                if found := re.search(sign, code):
                    said = [text for pattern, text in differences.items() if re.search(pattern, code)]
                    message = " ".join([f"torchvision.ops.{operator} could replace this.", remark, *said])
                    yield Remark("note", message, path, found.start())
