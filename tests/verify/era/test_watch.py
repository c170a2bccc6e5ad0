"""Watched facts."""

from textwrap import dedent

import pytest

from fixers.analysis.observation import Observation
from fixers.releases.era import Era
from fixers.syntax import parse_module
from migrate.project.settings import Options
from migrate.project.tree import Tree
from migrate.verify.watch import read_observations, watch


def spans(text):
    return sorted({(node.start, node.end) for node in parse_module(text).walk()})


def by_text(text, observations):
    """The last expression with each text."""
    return {text[start:end]: seen for (start, end), seen in sorted(observations.items())}


@pytest.fixture
def watched(tmp_path, run_folder):
    def run(era, text):
        text = "import numpy as np\nimport torch\nfrom torch.autograd import Variable\n" + dedent(text)
        (tmp_path / "main.py").write_text(text)
        run_folder(tmp_path, era, {"main.py": {span: number for number, span in enumerate(spans(text))}})
        found = read_observations(tmp_path / "watched", [("main.py", span) for span in spans(text)])
        return by_text(text, found["main.py"])

    return run


def facts(seen, *names):
    return {tuple(getattr(one, name) for name in names) for one in seen}


def test_kinds_of_value(watched):
    seen = watched(
        Era((1, 4), (3, 7)),
        """
        for value in 1, 2.5, True, 'a', None, [1], np.zeros((2, 3), 'uint8'), np.float32(1):
            value
        torch.ones(2, 3, requires_grad=True).t(), torch.nn.ReLU()
        if False:
            never
        """,
    )
    assert {one.kind for one in seen["value"]} == {"int", "float", "bool", "str", "none", "list", "array"}
    assert seen["np.zeros((2, 3), 'uint8')"] == {Observation("array", "uint8", (2, 3))}
    assert seen["[1]"] == {Observation("list")} and seen["True"] == {Observation("bool")}
    assert seen["torch.ones(2, 3, requires_grad=True).t()"] == {
        Observation("tensor", "float32", (3, 2), "cpu", contiguous=False, requires_grad=True)
    }
    (layer,) = seen["torch.nn.ReLU()"]
    assert layer.kind == "object" and "torch.nn.modules.module.Module" in layer.classes
    assert "never" not in seen


def test_a_short_last_batch_is_caught_after_many_alike(watched):
    seen = watched(
        Era((1, 4), (3, 7)),
        """
        total = 0
        for batch in torch.ones(1001, 1).split(2):
            total += batch.squeeze().sum()
        """,
    )
    assert facts(seen["batch"], "shape") == {((None, 1),)}
    assert facts(seen["batch.squeeze()"], "shape") == {((2,),), ((),)}
    assert facts(seen["total"], "kind") == {("int",), ("tensor",)}


def test_masks_count_as_bool_until_they_are_cast_or_added(watched):
    seen = watched(
        Era((1, 0), (3, 6)),
        """
        x = torch.ones(2, 2)
        m = x > 0
        (m & x.eq(1)).unsqueeze(0)[0].data, torch.cat([m, ~m]), m.byte(), m + m, torch.ones(2).byte(), m.clone()
        x.t().eq(1).view(-1)
        """,
    )
    for text in "(m & x.eq(1)).unsqueeze(0)[0].data", "torch.cat([m, ~m])", "m.clone()":
        assert facts(seen[text], "dtype") == {("bool",)}, text
    for text in "m.byte()", "m + m", "torch.ones(2).byte()":
        assert facts(seen[text], "dtype") == {("uint8",)}, text
    assert facts(seen["x.t().eq(1)"], "contiguous") == {(False,)}


def test_0_3_tells_variables_and_what_is_0_dim_today(watched):
    seen = watched(
        Era((0, 3), (3, 6)),
        """
        v = Variable(torch.ones(3))
        loss = v.sum() * 2
        count = v.data.gt(0).sum()
        loss.data[0], v.data[0], v[:1], loss.view(1), 100. * count, len(v)
        assert type(count) is int
        """,
    )
    names = "kind", "shape", "variable", "zero_dim"
    assert facts(seen["v.sum() * 2"], *names) == {("tensor", (1,), True, True)}
    assert facts(seen["loss.data"], *names) == {("tensor", (1,), False, True)}
    assert facts(seen["v[:1]"], *names) == facts(seen["loss.view(1)"], *names) == {("tensor", (1,), True, False)}
    assert facts(seen["v.data[0]"], *names) == facts(seen["100. * count"], *names) == {("float", None, None, True)}
    assert facts(seen["loss.data[0]"], *names) == {("float", None, None, False)}
    assert facts(seen["count"], *names) == {("int", None, None, True)}
    assert facts(seen["len(v)"], *names) == {("int", None, None, False)}


def test_a_failing_command_gives_what_its_processes_saw(tmp_path):
    text = "import sys\nhalf = int(sys.argv[1]) / 2 or 0.5\nprint half\nassert half < 3\nif half > 1: unseen\n"
    (tmp_path / "main.py").write_text(text)
    said = []
    options = Options(run="python main.py 1 && python main.py 7")
    found = watch(Tree(tmp_path), Era((1, 0), (2, 7)), options, {"main.py": spans(text)}, said.append)
    seen = by_text(text, found["main.py"])
    assert facts(seen["int(sys.argv[1]) / 2 or 0.5"], "kind") == {("int",), ("float",)}
    assert "unseen" not in seen and "AssertionError" in said[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["main.py"] and (tmp_path / "main.py").read_text() == text
