"""The migration guide."""

import json
import re
from dataclasses import replace

from markdown_it import MarkdownIt

from fixers.engine.catalogue import catalogue
from migrate.report import json_report, markdown, terminal
from migrate.report.html import page
from tests.support.results import SOURCE, result_of

ERAS = """
import torch
import torch.nn.functional as F
from torch.autograd import Variable
weight = Variable(torch.ones(2, 2))
print "halves", torch.LongTensor([3]) / 2, F.softmax(weight)
optimizer = torch.optim.Adam([weight])
"""


def test_the_guide_has_just_the_changes_that_touch_the_code_in_release_order(tmp_path):
    result = result_of(tmp_path, ERAS, from_python="2.7", select="default,speed")
    guide = markdown.render(result)
    headings = re.findall("^## (.*)", guide, re.MULTILINE)
    releases = [tuple(map(int, heading.split()[1].split("."))) for heading in headings if heading.startswith("torch ")]
    assert len(releases) >= 3 and releases == sorted(set(releases)) and headings[-2:] == ["Python 3", "Advice"]
    assert set(re.findall(r"^### .*\(`(.*)`\)$", guide, re.MULTILINE)) == {item.rule for item in result.items}
    assert catalogue()["softmax-dim"].why in guide and catalogue()["softmax-dim"].after in guide


def test_users_text_stays_text(tmp_path):
    result = result_of(tmp_path / "<b>", {"a`<i>*.py": SOURCE}, verified=True)
    page = MarkdownIt().render(markdown.render(result))
    assert not re.search("<(script|img|b|i)[ >]|\x1b", page)
    assert "[ ] <strong>To do</strong>, <code>a`&lt;i&gt;*.py:10</code>" in page and "Verdict: differs" in page


def test_one_cause_is_one_to_do_with_its_places_except_for_programs(tmp_path, capsys):
    source = "import torch\n" + "".join(f"torch.optim.Adam(p{number}, eps=0.1)\n" for number in range(3))
    result = result_of(tmp_path, source, select="adam-epsilon")
    (message,) = {item.message[:30] for item in result.items}
    terminal.show(result)
    terminal.show(replace(result, command="check"))
    shown = capsys.readouterr()
    assert (shown.out + shown.err).count(message) == 2 and "1 at 3 places, listed above" in shown.out
    for report in (markdown.render(result), page.render(result)):
        assert "1 to-do at 3 places" in report and report.count("[ ]") + report.count('"finding"') == 1
        assert all(f".py:{line}" in report for line in (2, 3, 4))
    assert len(json.loads(json_report.render(result))["findings"]) == 3
