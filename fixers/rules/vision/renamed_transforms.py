from fixers.bases.table import Move, TableRule

_RENAMED = {"Scale": "Resize", "RandomSizedCrop": "RandomResizedCrop", "functional.scale": "functional.resize"}


class RenamedTransforms(TableRule):
    """Replace `Scale` and `RandomSizedCrop` by `Resize` and `RandomResizedCrop`.

    They were plain aliases, and are gone.
    """

    name = "renamed-transforms"
    before = "shrink = transforms.Scale(256)"
    after = "shrink = transforms.Resize(256)"
    rows = {f"torchvision.transforms.{old}": Move(f"torchvision.transforms.{new}") for old, new in _RENAMED.items()}
