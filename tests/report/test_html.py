"""The page, as text and as headless Chromium lays it out."""

import html as entities
import json
import re
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from migrate.cli import cli
from migrate.report import html
from tests.support.results import SOURCE, result_of
from tests.support.verifying import write_project

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")

# The page allows no script, so a frame around it does the looking.
INSPECTOR = """
<iframe src="report.html" width="1200" height="800" onload="
  const page = this.contentDocument, all = query => [...page.querySelectorAll(query)];
  const box = query => page.querySelector(query).getBoundingClientRect();
  document.body.textContent = JSON.stringify({
    title: page.title,
    active: all('script, img').length,
    sections: all('h2').map(each => each.textContent),
    todo: page.querySelector('#to-do pre').textContent,
    sideBySide: box('.code.old').right <= box('.code.new').left,
    overflows: page.documentElement.scrollWidth > 1200,
    curves: all('svg path').map(each => each.getTotalLength() > 100),
    bars: all('.bar').map(each => each.getBoundingClientRect().width),
    states: all('.edit .badge').map(each => each.textContent),
  })"></iframe>
"""


def test_the_page_needs_nothing_else_and_marks_the_first_difference(tmp_path):
    page = html.render(result_of(tmp_path, verified=True))
    assert not re.search(r"<(script|img|link)|<[^>]* (src|href)=|url\(|@import|\x1b", page)
    port = re.search(r'<path class="port" d="([^"]*)"', page)[1].split()
    marked = re.search(r'<line class="difference" x1="([^"]*)"', page)[1]
    assert [point[0] for point in port] == list("MLLM") and port[2].startswith(f"L{marked},")


def test_each_edit_follows_its_lines(tmp_path):
    text = entities.unescape(re.sub("<[^>]*>", "", html.render(result_of(tmp_path)).partition('id="changes"')[2]))
    assert re.search(r"p = F.softmax\(x, dim=1\).*line 6softmax-dim Add dim=1.*Changed in torch 0.3", text)


@pytest.mark.skipif(not CHROMIUM, reason="no Chromium")
def test_in_a_browser(tmp_path):
    result = result_of(tmp_path / "<b>project", {"<img src=x>.py": SOURCE}, verified=True)
    (tmp_path / "report.html").write_text(html.render(result), "utf-8")
    (tmp_path / "inspect.html").write_text(INSPECTOR)
    flags = "headless no-sandbox disable-gpu disable-background-networking allow-file-access-from-files dump-dom"
    words = [CHROMIUM, *(f"--{flag}" for flag in flags.split()), "--host-resolver-rules=MAP * ~NOTFOUND"]
    words += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "inspect.html").as_uri()]
    dom = subprocess.run(words, capture_output=True, text=True, timeout=180, check=True).stdout
    seen = json.loads(entities.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert seen["title"].startswith("Migration of <b>project") and seen["active"] == 0
    assert seen["sections"][:4] == ["To do", "Verification", "Speed", "Changes"]
    assert "</pre></td><script>" in seen["todo"]
    assert seen["sideBySide"] and not seen["overflows"] and seen["curves"] == [True, True]
    assert seen["bars"][1] / seen["bars"][0] == pytest.approx(1.5, abs=0.02)
    assert seen["states"] == ["ran", "never ran"]


def test_the_option_writes_the_page_beside_any_format(tmp_path):
    root, page = write_project(tmp_path / "project", SOURCE), tmp_path / "report.html"
    done = CliRunner().invoke(cli, ["check", str(root), "--format", "markdown", "--html", str(page)])
    assert done.stdout.startswith("# Migrating project") and "softmax-dim" in page.read_text("utf-8")


@pytest.mark.parametrize(("name", "cause"), [("absent/report.html", "no folder"), ("main.py", "is a source file")])
def test_a_bad_place_for_the_page_is_refused_before_anything_is_written(tmp_path, name, cause):
    before = (write_project(tmp_path, SOURCE) / "main.py").read_bytes()
    done = CliRunner().invoke(cli, ["apply", str(tmp_path), "--html", str(tmp_path / name)])
    assert done.exit_code == 2 and cause in done.stderr and (tmp_path / "main.py").read_bytes() == before
