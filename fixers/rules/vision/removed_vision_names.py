from fixers.bases.table import Advice, Inline, Move, Row, TableRule
from fixers.context import Context
from fixers.findings import fixed, note
from fixers.queries.arguments import bind
from fixers.rewrites.arguments import name_arguments
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_MODEL_FILES = ("resnet", "vgg", "alexnet", "densenet", "inception", "squeezenet", "mobilenet", "googlenet")
_MOVED = {
    **{f"models.{file}.load_state_dict_from_url": "torch.hub.load_state_dict_from_url" for file in _MODEL_FILES},
    **{f"models.{file}.model_zoo": "torch.utils.model_zoo" for file in _MODEL_FILES},
    "models.utils.load_state_dict_from_url": "torch.hub.load_state_dict_from_url",
    "models.vgg.cfg": "torchvision.models.vgg.cfgs",
    "models.mobilenet.InvertedResidual": "torchvision.models.mobilenetv2.InvertedResidual",
    "models.mobilenet._make_divisible": "torchvision.models._utils._make_divisible",
    "models.segmentation.segmentation": "torchvision.models.segmentation",
    "transforms.functional_tensor": "torchvision.transforms._functional_tensor",
    "transforms.functional_tensor.rgb_to_grayscale": "torchvision.transforms.functional.rgb_to_grayscale",
    "transforms.functional_pil": "torchvision.transforms._functional_pil",
    "transforms.functional._get_image_size": "torchvision.transforms.functional.get_image_size",
    "ops.misc.Conv2d": "torch.nn.Conv2d",
    "ops.misc.ConvTranspose2d": "torch.nn.ConvTranspose2d",
}
_VIDEO = "torchvision no longer handles video files. Use TorchCodec or PyAV."
_ADVICE = {
    "models.utils": "Its one function is torch.hub.load_state_dict_from_url.",
    "transforms.transforms._pil_interpolation_to_str": "Use the .value of an InterpolationMode.",
    "ops.misc._output_size": "Call torch.nn.functional.interpolate directly; it takes empty batches.",
    "datasets.utils.gen_bar_updater": "Download with torchvision.datasets.utils.download_url, which shows a bar.",
    "datasets.Kinetics400": "Use Kinetics with num_classes='400'. Its root holds the splits; its clips are TCHW.",
    "datasets.MNIST.urls": "Set `mirrors` and `resources` instead.",
    **dict.fromkeys(("io.read_video", "io.write_video", "io.VideoReader"), _VIDEO),
}
_BLOCKS = tuple(f"torchvision.models.{file}.ConvBNReLU" for file in ("mobilenet", "mobilenetv2"))
_BLOCK = "torchvision.ops.Conv2dNormActivation"
_BLOCK_PARAMETERS = "in_channels|in_planes out_channels|out_planes kernel_size stride groups norm_layer"


class RemovedVisionNames(TableRule):
    """Replace names that torchvision moved or removed, or say what to do where nothing replaces them.

    Most were private helpers of its models and transforms.
    """

    name = "removed-vision-names"
    before = """
        from torchvision.models.utils import load_state_dict_from_url
        state = load_state_dict_from_url(url)
    """
    after = """
        from torch.hub import load_state_dict_from_url
        state = load_state_dict_from_url(url)
    """
    rows = {
        **{f"torchvision.{old}": Move(new) for old, new in _MOVED.items()},
        **{f"torchvision.{old}": Advice(text) for old, text in _ADVICE.items()},
        **dict.fromkeys(_BLOCKS, Inline("...", f"{_BLOCK}(..., activation_layer=nn.ReLU6)")),
        "torchvision.transforms.functional._is_tensor_image": Inline(
            "img", "torch.is_tensor($img) and $img.dim() == 3"
        ),
        "torchvision.ops._new_empty_tensor": Inline("x shape", "$x.new_empty($shape)"),
        "torchvision.datasets.utils.makedir_exist_ok": Inline("dirpath", "os.makedirs($dirpath, exist_ok=True)"),
    }

    def transform(self, node: Node, context: Context) -> Outcome:
        if (context.name(node) or "").startswith("torchvision.io.") and not context.target_has("video-removed"):
            return note("Later releases of torchvision no longer handle video files.")
        return super().transform(node, context)

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        if name not in _BLOCKS:
            return super().use(node, name, row, context)
        call = node.parent
        given = bind(call, _BLOCK_PARAMETERS) if isinstance(call, n.Call) and call.func is node else None
        if given is None or not isinstance(call, n.Call):
            return super().use(node, name, Advice(f"Use {_BLOCK} with activation_layer=nn.ReLU6."), context)
        moved = [(key, each) for key, each in given.items() if each.label or key in ("groups", "norm_layer")]
        return fixed(
            "Use Conv2dNormActivation, which has the same layers.",
            context.edit.retarget(node, _BLOCK),
            name_arguments(context, moved),
            context.edit.add_argument(call, "activation_layer=torch.nn.ReLU6"),
        )
