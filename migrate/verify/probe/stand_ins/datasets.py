"""Small made-up data in place of a torchvision data set that is not on disk. Nothing is ever downloaded."""

from __future__ import absolute_import

import inspect
import os
import sys
import zlib

MYPY = False
if MYPY:
    from typing import Any, Callable

    Note = Callable[[str], None]

TRAINING_SIZE, TEST_SIZE = 1000, 200

# The shape of one image as torchvision stores it, and the number of classes.
DATA_SETS = {
    "MNIST": ((28, 28), 10),
    "FashionMNIST": ((28, 28), 10),
    "KMNIST": ((28, 28), 10),
    "EMNIST": ((28, 28), 10),
    "QMNIST": ((28, 28), 10),
    "USPS": ((16, 16), 10),
    "CIFAR10": ((32, 32, 3), 10),
    "CIFAR100": ((32, 32, 3), 100),
    "SVHN": ((3, 32, 32), 10),
    "STL10": ((3, 96, 96), 10),
}  # type: dict[str, tuple[tuple[int, ...], int]]
LOADED_BY_BASE_CLASS = ("FashionMNIST", "KMNIST", "EMNIST", "QMNIST", "CIFAR100")
EMNIST_CLASSES = {"byclass": 62, "bymerge": 47, "balanced": 47, "letters": 26}
DOWNLOADERS = ("download_url", "download_file_from_google_drive")


class NotDownloaded(RuntimeError):
    def __init__(self, what):
        # type: (object) -> None
        RuntimeError.__init__(self, "{} is not on disk, and torch-migrate downloads nothing".format(what))


def generator_for(key):
    # type: (str) -> Any
    """Numpy's legacy generator gives the same numbers in every release, on Python 2 too."""
    import numpy

    return numpy.random.RandomState(zlib.crc32(key.encode("utf-8")) & 0xFFFFFFFF)


def examples(name, part, shape, classes):
    # type: (str, str, tuple[int, ...], int) -> tuple[Any, Any]
    """Images and labels that can be learnt: a pattern for each class, under noise."""
    count = TEST_SIZE if part.startswith("test") else TRAINING_SIZE
    patterns = generator_for(name).randint(0, 2, (classes,) + shape, "uint8") * 127
    random = generator_for(name + " " + part)
    labels = (random.permutation(count) % classes).astype("int64")
    return patterns[labels] + random.randint(0, 129, (count,) + shape, "uint8"), labels


def _fill(data_set, name, old_layout):
    # type: (Any, str, bool) -> None
    import torch

    shape, classes = DATA_SETS[name]
    part = getattr(data_set, "what", None) or ("train" if getattr(data_set, "train", True) else "test")
    if name in ("SVHN", "STL10"):
        data_set.data, data_set.labels = examples(name, data_set.split, shape, classes)
        if "unlabeled" in data_set.split:
            data_set.labels[TRAINING_SIZE // 2 if "train" in data_set.split else 0 :] = -1
        return
    if name == "EMNIST":
        classes = EMNIST_CLASSES.get(data_set.split, classes)
    images, labels = examples(name, part, shape, classes)
    if name == "EMNIST" and data_set.split == "letters":
        labels += 1
    if name == "QMNIST":
        labels = labels[:, None].repeat(8, axis=1)
    if name.endswith("MNIST"):
        images, labels = torch.from_numpy(images), torch.from_numpy(labels)
    else:
        labels = labels.tolist()
    if old_layout:
        setattr(data_set, part + "_data", images)
        setattr(data_set, part + "_labels", labels)
        return
    data_set.data, data_set.targets = images, labels
    if name.startswith("CIFAR"):
        data_set.classes = ["class {}".format(label) for label in range(classes)]
        data_set.class_to_idx = {text: label for label, text in enumerate(data_set.classes)}


def _patch(kind, old_layout, note, always):
    # type: (Any, bool, Note, bool) -> None
    initialise = kind.__init__

    def initialise_or_stand_in(self, *args, **kwargs):
        # type: (Any, *Any, **Any) -> None
        try:
            initialise(self, *args, **kwargs)
            if always:
                raise NotDownloaded(kind.__name__)
        except (RuntimeError, EnvironmentError) as error:
            if not isinstance(error, NotDownloaded) and "not found" not in str(error) and "No such" not in str(error):
                raise
            name = next(base.__name__ for base in type(self).__mro__ if base.__name__ in DATA_SETS)
            if name == "USPS":  # the only one that does not keep this argument
                self.train = inspect.getcallargs(initialise, self, *args, **kwargs)["train"]
            _fill(self, name, old_layout)
            note("data set " + name)

    kind.__init__ = initialise_or_stand_in


def install(datasets, note, always=False):
    # type: (Any, Note, bool) -> None
    """Patch the module `torchvision.datasets`. `note` hears of each stand-in; `always` ignores the disk."""
    # Up to torchvision 0.2.1 the attributes were `train_data`, `test_labels` and so on.
    old_layout = not hasattr(datasets.MNIST, "train_data")
    for name in DATA_SETS:
        kind = getattr(datasets, name, None)
        if kind is None:
            continue
        kind.download = lambda self: None
        if name not in LOADED_BY_BASE_CLASS:
            _patch(kind, old_layout, note, always)
    for module_name, module in list(sys.modules.items()):
        for name in DOWNLOADERS:
            if module_name.startswith(datasets.__name__) and hasattr(module, name):
                setattr(module, name, _require_file)


def _require_file(url, root, filename=None, *args, **kwargs):
    # type: (str, Any, str | None, *Any, **Any) -> None
    if not os.path.isfile(os.path.join(os.path.expanduser(str(root)), filename or os.path.basename(url))):
        raise NotDownloaded(url)
