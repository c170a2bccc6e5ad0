"""Migrate texts without touching the disk."""

from dataclasses import dataclass
from textwrap import dedent

from fixers.analysis.facts import Facts, analyse
from fixers.analysis.hints import Hints
from fixers.analysis.interpreter import Interpreter
from fixers.bases.file_rule import PortedCode, remarks_on, spliced
from fixers.dating.ranges import Dating
from fixers.dating.signs import code_clues
from fixers.engine.catalogue import catalogue, choose
from fixers.engine.jobs import Job, migrate
from fixers.engine.plan import Plan
from fixers.linking.summary import Project, summarise
from fixers.releases.era import NEWEST_TORCH, Era, parse_version
from fixers.requirements.edited import releases_needed
from fixers.syntax import parse_module


@dataclass
class Rewritten:
    plan: Plan
    texts: dict

    @property
    def text(self):
        return self.texts["main.py"]

    def lines(self, status, rule=None):
        return sorted({f.line for f in self.plan.findings if f.status == status and rule in (None, f.rule)})


def project_of(files):
    files = {"main.py": files} if isinstance(files, str) else files
    modules = [parse_module(dedent(text) if text.startswith("\n") else text, path) for path, text in files.items()]
    return Project([summarise(module, code_clues(module)) for module in modules])


def rewrite(files, torch="0.3", python="3.6", select=(), ignore=(), to=NEWEST_TORCH, unsafe=False, seen=None, saved=()):
    """`files` is the text of main.py, or texts by path. A text that starts with a newline is dedented.

    A `torch` such as `1.0+` is a guess: that release or any later one.
    """
    project = project_of(files)
    dating = Dating.exactly(Era(parse_version(torch.rstrip("+")), parse_version(python)))
    datings = dict.fromkeys(project.numbers, dating._replace(newest=NEWEST_TORCH) if "+" in torch else dating)
    rules = choose(catalogue().values(), select, ignore)
    plan = migrate(Job(project, datings, rules, project.numbers, target=to, unsafe=unsafe, seen=seen, saved=saved)).plan
    texts = {summary.path: summary.text for summary in project.summaries}
    return Rewritten(plan, texts | {path: made.text for path, made in plan.rendered.items()})


def analysed(files, torch="0.3", python="3.6", hints=True):
    """The facts, and the view of main.py. Without `hints`, uses prove nothing about what they use."""
    project = project_of(files)
    datings = dict.fromkeys(project.numbers, Dating.exactly(Era(parse_version(torch), parse_version(python))))
    if hints:
        facts = analyse(project, datings)
    else:
        run = Interpreter(project, datings, Hints(), {}, ())
        run.run()
        facts = Facts(run)
    return facts, project.module(project.numbers["main.py"])


def rewrite_whole(files, torch="0.3", python="3.6", select=(), to=NEWEST_TORCH, saved=()):
    """With the rules for whole files too. Gives every text, and each finding's rule, status, path and message."""
    originals = {path: text for path, text in files.items() if path.endswith(".py")}
    done, rules = rewrite(originals, torch, python, select, to=to, saved=saved), choose(catalogue().values(), select)
    edited = releases_needed(done.plan.applied, rules, done.texts)
    texts = files | done.texts
    remarks = list(
        remarks_on(texts, rules, PortedCode(to, originals, done.texts, edited=edited, applied=done.plan.applied))
    )
    for path in {remark.path for _, remark in remarks}:
        splices = [splice for _, remark in remarks if remark.path == path for splice in remark.splices]
        texts[path] = spliced(texts.get(path, ""), splices)
    said = [(each.rule, each.status, each.path, each.message) for each in done.plan.findings]
    return texts, said + [(rule, each.status, each.path, each.message) for rule, each in remarks]
