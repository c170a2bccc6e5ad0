"""Results for the reports to render."""

from dataclasses import replace

from migrate.project.settings import load_settings
from migrate.run.pipeline import Run
from migrate.verify.speed.figures import MovedLine, Ratio, Speed, Times
from migrate.verify.verification import Culprit, Difference, ModuleResult, TestResult, Verification
from tests.support.verifying import write_project

HOSTILE = "[bold]</pre></td><script>document.title='ran'</script><img src=x>\x1b[31m\u202e"
SOURCE = f"""
import torch
import torch.nn.functional as F
from torch.autograd import Variable

x = Variable(torch.ones(2, 2))  # {HOSTILE}
p = F.softmax(x)


def unknown(scores):
    return F.softmax(scores)  # {HOSTILE}
"""

SPEED = Speed(
    Ratio(0.8, 0.75, 0.85),
    "release and rewrite",
    "Timed: both.",
    {"data": Times(1, 1.5), "forward": Times(1, 1)},
    Times(0.3, 2.5),
    Times(100 << 20, 300 << 20),
    rounds=3,
    steps=50,
    threads=1,
    lines=(MovedLine("main.py", 4, True, HOSTILE, "ToTensor", "data", 0.5, 1.0),),
    release=Ratio(0.8, 0.75, 0.85),
    rewrite=Ratio(1, 0.97, 1.03),
)


def result_of(root, files=SOURCE, command="preview", verified=False, **given):
    write_project(root, files)
    given = {"from_torch": "0.3", "from_python": "3.6", "jobs": "1", **given}
    port, result = Run.open(root, [root], load_settings(root, given), lambda line: None).migrate(command)
    if not verified:
        return result
    ran, *never = port.migration({}).edits
    found = Verification(
        "differs",
        "emulated",
        f"The loss differs {HOSTILE}.",
        Difference("loss", "the loss differs", "main.py", 5, step=2),
        original_losses=(3.0, 2.0, 1.0, 0.5, 0.4),
        port_losses=(3.0, 2.0, 1.5, float("nan"), 2.0),
        losses_before_difference=2,
        edits_run=(ran,),
        edits_never_run=tuple(never),
        culprit=Culprit("edit", ran),
        tests=(TestResult("test_a", "equivalent"), TestResult("test_b", "broken", HOSTILE)),
        modules=(ModuleResult("Net", "main.py", 1, "not verified"),),
        speed=SPEED,
    )
    return replace(result, verification=found)
