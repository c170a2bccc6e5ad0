import pytest

from migrate.project.tree import Tree
from migrate.verify.modules.project import ModuleIndex
from migrate.verify.modules.signatures import Unfit, fit

MODULE = "class A(torch.nn.Module):\n    def __init__(self, {}): pass\n    def forward(self, {}): pass\n"
LEGACY = "class A(torch.autograd.Function):\n    def __init__(self, {}): pass\n    def forward(self, {}): pass\n"
STATIC = "class A(torch.autograd.Function):\n    @staticmethod\n    def forward(ctx, {}): pass\n"
RECIPE = {"init": [("size", "8")], "call": [("x", "floats([3])")]}
PART = "class Part:\n    def __init__(self, {}): pass\n"


def fitted(folder, before, after, **more):
    original, port = (ModuleIndex(Tree(folder, {"a.py": text.encode()})) for text in (before, after))
    return fit(RECIPE | more, original.targets[0], original, port.targets[0], port)


def test_renamed_parameters_match_by_position(tmp_path):
    recipe = fitted(tmp_path, MODULE.format("size", "x"), MODULE.format("width", "input"))
    assert recipe == {"init": [("width", "8")], "call": [("input", "floats([3])")]}


@pytest.mark.parametrize("part", ["", PART.format("width"), PART.format("size, device")])
def test_an_object_among_the_arguments_must_be_made_alike_in_the_port(tmp_path, part):
    module = MODULE.format("size", "x")
    with pytest.raises(Unfit, match="Part"):
        fitted(tmp_path, module + PART.format("size"), module + part, own=[("Part", "a.py")])


def test_a_new_optional_parameter_is_left_alone(tmp_path):
    assert fitted(tmp_path, MODULE.format("size", "x"), MODULE.format("size, device=None", "x")) == RECIPE


@pytest.mark.parametrize(
    ("parameters", "order"),
    [("x, size, scale", ["x", "size", "scale"]), ("size, scale, input", ["size", "scale", "x"])],
)
def test_a_static_function_gets_the_constructors_arguments_by_name(tmp_path, parameters, order):
    recipe = fitted(
        tmp_path, LEGACY.format("size, scale=0.5", "x"), STATIC.format(parameters), defaults=[("scale", "0.5")]
    )
    assert recipe["order"] == order
    assert ("scale", "0.5") in recipe["init"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (MODULE.format("size", "x"), MODULE.format("size, device", "x")),
        (MODULE.format("size", "x"), MODULE.format("", "x")),
        (LEGACY.format("size", "x"), STATIC.format("a, b")),
        (LEGACY.format("size", "x"), STATIC.format("x")),
        (LEGACY.format("size", "x"), MODULE.format("size", "x")),
    ],
)
def test_arguments_are_never_matched_by_guess(tmp_path, before, after):
    with pytest.raises(Unfit):
        fitted(tmp_path, before, after)
