import ast
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fixers.dating.ranges import Dating
from fixers.engine.jobs import Job, migrate
from fixers.findings import fixed
from fixers.releases.era import Era
from fixers.rule import Rule
from fixers.syntax import nodes as n
from fixers.syntax import parse
from tests.support.programs import PROGRAMS, read_program
from tests.support.rewriting import project_of, rewrite


def run_rules(text, *transforms, **anchors):
    rules = [
        type(
            "Made", (Rule,), {"name": f"rule-{i}", "__doc__": "Made.", "transform": staticmethod(transform), **anchors}
        )()
        for i, transform in enumerate(transforms)
    ]
    project = project_of(text)
    plan = migrate(Job(project, {"main.py": Dating.exactly(Era((1, 0), (3, 6)))}, rules, ["main.py"])).plan
    made = plan.rendered.get("main.py")
    return made.text if made else text, plan.findings


SHAPES = [
    "{} + {}",
    "{} * {}",
    "{} - {}",
    "{} ** {}",
    "-{}",
    "not {}",
    "{} < {}",
    "{} or {}",
    "{} if a else {}",
    "({})",
]
SHAPES += ["{}.real", "{}[{}]", "g({}, k={})", "[{}, {}]", "lambda: {}", "({}, {})", "~{}", "{} | {}"]
WRAPPED = [*SHAPES, "f({})", "f({})", "f({})", "f(({}))"]
expressions = st.recursive(
    st.sampled_from(["a", "b", "f(a)"]),
    lambda inner: st.builds(lambda shape, x, y: shape.format(x, y), st.sampled_from(WRAPPED), inner, inner),
    max_leaves=8,
)


class Substitute(ast.NodeTransformer):
    def __init__(self, template):
        self.template = template

    def visit_Call(self, node):
        self.generic_visit(node)
        if getattr(node.func, "id", "") != "f":
            return node
        filler = type(
            "Fill", (ast.NodeTransformer,), {"visit_Name": lambda _, name: node.args[0] if name.id == "X" else name}
        )
        return filler().visit(ast.parse(self.template.format("X", "X")).body[0].value)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(expressions, st.sampled_from(["{}", *SHAPES]))
def test_nested_edits_keep_the_meaning_of_the_tree(expression, template):
    try:
        tree = ast.parse(f"y = {expression}\n")
    except SyntaxError:
        return

    def transform(call, context):
        if call.func.label == "f":
            return fixed("", context.edit.replace(call, template.format("$x", "$x"), x=call.args[0]))
        return None

    text, _ = run_rules(f"y = {expression}\n", transform, kinds=(n.Call,))
    assert ast.dump(ast.parse(text)) == ast.dump(Substitute(template).visit(tree))


@pytest.mark.parametrize("name", [name for name in PROGRAMS if "prog" in name and "py2" not in name][::2])
def test_any_subset_of_groups_is_valid_and_maps_its_lines(name):
    files, facts = read_program(name)
    plan, rng = rewrite(files, facts["from"], facts["python"]).plan, random.Random(0)
    for _ in range(5):
        for path, made in plan.render(index for index in plan.fixed if rng.random() < 0.5).items():
            parse(made.text)
            old, new = files[path].splitlines(), made.text.splitlines()
            unique = [line for line in new if line.strip() and old.count(line) == 1]
            assert [made.origins[new.index(line)] for line in unique] == [old.index(line) + 1 for line in unique]


def test_clashing_edits_leave_a_to_do():
    one, two = (lambda node, context, text=text: fixed("Do.", context.edit.replace(node, text)) for text in "ab")
    text, findings = run_rules("x = 1\n", one, two, kinds=(n.Number,))
    assert text in ("x = a\n", "x = b\n")
    assert sorted(finding.status for finding in findings) == ["fixed", "todo"]


def test_a_failing_rule_costs_only_its_own_edit():
    def good(node, context):
        return fixed("Do.", context.edit.wrap(node, "abs($it)"))

    def invalid(node, context):
        return fixed("Do.", context.edit.splice(node, 0, 1, "if"))

    text, findings = run_rules("x = 1\n", good, lambda node, context: 1 / 0, invalid, kinds=(n.Number,))
    assert text == "x = abs(1)\n"
    assert [finding.status for finding in findings] == ["fixed", "todo", "todo"]
    assert "ZeroDivisionError" in findings[1].message and "valid Python" in findings[2].message


def test_a_fissix_pattern_narrows_an_anchor():
    def transform(node, context):
        return fixed("Do.", context.edit.replace(node, "g"))

    text, _ = run_rules(
        "f(1)\nf.x\n", transform, labels=((n.Name, "f"),), PATTERN="power< 'f' trailer< '(' any ')' > >"
    )
    assert text == "g(1)\nf.x\n"


def test_comments_in_dropped_text_are_kept():
    done = rewrite("from torch.autograd import Variable\ny = Variable(x,  # the batch\n             volatile=False)\n")
    assert done.text == "y = x  # the batch\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import os\nx = 1\n", "import os\nimport numpy as np\nx = np.ones(1)\n"),
        ("import numpy\nx = 1\n", "import numpy\nx = numpy.ones(1)\n"),
        ("from numpy import ones as o\nx = 1\n", "from numpy import ones as o\nx = o(1)\n"),
        ('"""Doc."""\nx = 1\n', '"""Doc."""\nimport numpy as np\nx = np.ones(1)\n'),
        ("#!/bin/env python\nx = 1", "#!/bin/env python\nimport numpy as np\n\nx = np.ones(1)"),
        ("import os\r\nx = 1\r\n", "import os\r\nimport numpy as np\r\nx = np.ones(1)\r\n"),
        (
            "import numpy as np\ndef f(np):\n    return 1\n",
            "import numpy as np\nimport numpy as _numpy\ndef f(np):\n    return _numpy.ones(1)\n",
        ),
    ],
)
def test_names_are_spelt_as_the_file_spells_them(before, after):
    text, _ = run_rules(
        before, lambda node, context: fixed("", context.edit.wrap(node, "numpy.ones($it)")), kinds=(n.Number,)
    )
    assert text == after


def test_an_import_stays_while_another_file_needs_it():
    shared = "import torch\nfrom torch.autograd import Variable\nx = Variable(torch.ones(1))\n"
    assert (
        "Variable" not in rewrite({"util.py": shared, "main.py": "from util import *\nVariable(x)\n"}).texts["util.py"]
    )
    kept = rewrite({"util.py": shared, "main.py": "from util import *\nVariable(*args)\n"})
    assert "import Variable" in kept.texts["util.py"]


@pytest.mark.parametrize(
    ("comment", "edited"),
    [("ignore", False), ("ignore[variable]", False), ("ignore[a, autograd]", False), ("ignore[softmax-dim]", True)],
)
def test_ignore_comments(comment, edited):
    done = rewrite(
        f"from torch.autograd import Variable\ny = Variable(\n    x)  # torch-migrate: {comment}\nz = Variable(x)\n"
    )
    assert ("y = Variable" not in done.text, "z = x" in done.text) == (edited, True)
