"""The migration guide."""

import re

from markdown_it import MarkdownIt

from fixers.engine.catalogue import catalogue
from migrate.report import markdown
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
