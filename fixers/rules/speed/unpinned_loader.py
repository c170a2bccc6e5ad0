from fixers.bases.speed import SpeedRule
from fixers.context import Context
from fixers.findings import fixed
from fixers.queries.training.steps import project_mentions, uses_cuda
from fixers.rule import Outcome
from fixers.syntax import nodes as n

_PIN_MEMORY = 7
_DEFAULT_DEVICE = ("set_default_tensor_type", "set_default_device")


class UnpinnedLoader(SpeedRule):
    """Have a loader put its batches in pinned memory when there is a GPU.

    They then reach the GPU without a second copy. Only tensors on the CPU can be pinned, so the data set must be known
    to give those, as torchvision's are.
    """

    name = "unpinned-loader"
    calls = ("torch.utils.data.DataLoader",)
    before = """
        from torchvision.datasets import MNIST
        device = 'cuda' if torch.cuda.is_available() else 'cpu'
        loader = DataLoader(MNIST('data', True, transforms.ToTensor()))
    """
    after = """
        from torchvision.datasets import MNIST
        device = 'cuda' if torch.cuda.is_available() else 'cpu'
        loader = DataLoader(MNIST('data', True, transforms.ToTensor()), pin_memory=torch.cuda.is_available())
    """

    def transform(self, call: n.Call, context: Context) -> Outcome:
        dataset = call.arg(0, "dataset")
        if not dataset or call.starred or call.argument(_PIN_MEMORY, "pin_memory") or call.argument(6, "collate_fn"):
            return None
        if not uses_cuda(call, context) or project_mentions(context, *_DEFAULT_DEVICE):
            return None
        sample = context.facts.items(context.facts.held(context.value(dataset), "<sample>"))
        if not sample or not all(
            part.is_number or part.is_tensor and part.common("device") == "cpu" for part in sample
        ):
            return None
        return fixed("Pin the batches.", context.edit.add_argument(call, "pin_memory=torch.cuda.is_available()"))
