from fixers.bases.table import Expression, Row, TableRule
from fixers.context import Context
from fixers.findings import fixed, todo
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node
from fixers.syntax.targets import is_stored

_URL = "torchvision.models.get_model_weights({}).IMAGENET1K_V1.url"
_KEYS = {
    "resnet": "resnet18 resnet34 resnet50 resnet101 resnet152 resnext50_32x4d resnext101_32x8d wide_resnet50_2 "
    "wide_resnet101_2",
    "vgg": "vgg11 vgg13 vgg16 vgg19 vgg11_bn vgg13_bn vgg16_bn vgg19_bn",
    "alexnet": "alexnet",
    "densenet": "densenet121 densenet169 densenet201 densenet161",
    "squeezenet": "squeezenet1_0 squeezenet1_1",
}
_INCEPTION = "torchvision.models.inception.model_urls"


class ModelUrls(TableRule):
    """Take the addresses of pretrained weights from the weights enums.

    The `model_urls` dicts are gone. `IMAGENET1K_V1` names the weights that they pointed to.
    """

    name = "model-urls"
    before = """
        import torchvision
        url = torchvision.models.resnet.model_urls[arch]
    """
    after = """
        import torchvision
        url = torchvision.models.get_model_weights(arch).IMAGENET1K_V1.url
    """
    rows = {
        _INCEPTION: Expression("{'inception_v3_google': torchvision.models.Inception_V3_Weights.IMAGENET1K_V1.url}"),
        **{
            f"torchvision.models.{file}.model_urls": Expression(
                f"{{name: {_URL.format('name')} for name in {keys.split()}}}"
            )
            for file, keys in _KEYS.items()
        },
    }

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        entry = node.parent
        if isinstance(entry, n.Subscript) and entry.value is node:
            if is_stored(entry):
                return todo("The models no longer read model_urls. Load the weights with load_state_dict_from_url.")
            if name != _INCEPTION:
                edit = context.edit.replace(entry, _URL.format("$key"), key=entry.index)
                return fixed("Take the address from the weights.", edit)
        return super().use(node, name, row, context)
