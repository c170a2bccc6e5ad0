"""The page's sections, in the order in which a reviewer needs them."""

from collections.abc import Iterator, Sequence
from importlib.resources import files

from fixers.releases.era import show_version
from migrate import __version__
from migrate.report import verdicts, wording
from migrate.report.html import charts, diffs
from migrate.report.html.markup import Content, Markup, badge, facts, joined, prose, table, tag
from migrate.run.result import Item, Result
from migrate.verify.speed.figures import Speed, Times
from migrate.verify.verification import ModuleResult, TestResult, Verification
from migrate.words import count

HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
)
MOST_PLACES = 20


def render(result: Result) -> str:
    style = Markup(files(__package__).joinpath("page.css").read_text("utf-8"))
    title = f"Migration of {result.root.name} to torch {show_version(result.target)}"
    found = result.verification
    speed = found.speed if found and isinstance(found.speed, Speed) else None
    body = [
        tag("header", tag("h1", title), tag("div.tiles", _tiles(result, speed))),
        _section("To do", _findings(result, result.having("todo"))),
        tag(
            "div.columns",
            _section("Verification", _verification(result, found) if found else None),
            _section("Speed", _speed(result, speed) if speed else None),
        ),
        _section("Changes", diffs.changes(result)),
        _section("Notes", _findings(result, result.having("note"))),
        _section(
            "Tests and modules", [_parts("Test", found.tests), _parts("Module", found.modules)] if found else None
        ),
        _section("Scope", facts(_scope(result))),
        tag("footer", f"torch-migrate {__version__}"),
    ]
    head = tag("head", HEAD, tag("title", title), tag("style", style))
    return f"<!doctype html>\n{tag('html', head, tag('body', body), lang='en')}\n"


def _section(title: str, content: Content) -> Markup | None:
    inside = joined(content)
    return tag("section", tag("h2", title), inside, id=title.lower().replace(" ", "-")) if inside else None


def _tiles(result: Result, speed: Speed | None) -> Iterator[Markup]:
    def tile(headline: str, detail: str, state: str) -> Markup:
        return tag("div.tile", tag("strong", headline), detail, data_state=state)

    todos, found = result.having("todo"), result.verification
    if result.command != "verify" or result.items:
        yield tile(wording.tally(todos, "to-do"), "left for a person", "todo" if todos else "ran")
        where = f"in {wording.changed_files(result)}"
        yield tile(count(len(result.having("fixed")), "edit"), where + ", not written" * (not result.written), "")
    if found:
        covered = "" if found.coverage is None else f", {int(100 * found.coverage)} % of the edits ran"
        yield tile(found.verdict, f"{found.reference} reference{covered}", found.verdict)
    else:
        yield tile("not verified", "nothing was run", "inconclusive")
    if speed:
        yield tile(verdicts.speed_word(speed.overall), str(speed.overall), speed.overall.verdict)


def _findings(result: Result, items: Sequence[Item]) -> Iterator[Markup]:
    for item, *alike in wording.by_cause(items):
        likely = " `--unsafe` makes the likely edit." * all(each.has_unsafe_edit for each in (item, *alike))
        head = tag("code.place", wording.place_of(result, item)), tag("span.rule", item.rule)
        code = tag("pre", item.code) if item.code else None
        others = [
            [tag("code.place", wording.place_of(result, each)), tag("pre", each.code) if each.code else None]
            for each in alike
        ]
        more = tag("details", tag("summary", f"Also at {count(len(alike), 'other place')}"), others) if alike else None
        yield tag("div.finding", head, tag("p", prose(item.message + likely)), code, more, data_state=item.status)


def _verification(result: Result, found: Verification) -> Iterator[Content]:
    yield tag("p", badge(found.verdict), " ", found.reason)
    yield charts.loss_curves(found)
    yield facts([("Reference", verdicts.REFERENCES[found.reference]), *verdicts.evidence(result, found, MOST_PLACES)])
    yield (tag("p.aside", prose(note)) for note in found.notes)


def _speed(result: Result, speed: Speed) -> Iterator[Content]:
    yield tag(
        "p", badge(verdicts.speed_word(speed.overall), speed.overall.verdict), " ", verdicts.speed_headline(speed)
    )
    yield charts.phase_bars(speed)
    method = f"{count(speed.rounds, 'round')}, {count(speed.threads, 'thread')}, {speed.device}"
    rows = [("Cause", verdicts.speed_split(speed)), ("Cost", verdicts.speed_costs(speed)), ("Method", method)]
    yield facts(row for row in rows if row[1])
    if speed.lines:
        cells = (
            [
                [tag("code.place", verdicts.line_place(result, line)), tag("pre", line.code)],
                line.phase,
                verdicts.times(Times(line.original, line.port)),
            ]
            for line in speed.lines
        )
        yield table(["Moved most", "Phase", "Under the tracer"], cells)
    yield tag("p.aside", " ".join([speed.measured, *speed.caveats]))


def _parts(kind: str, parts: Sequence[TestResult | ModuleResult]) -> Markup | None:
    ordered = sorted(parts, key=lambda part: part.status == "equivalent")
    rows = ([tag("code", part.name), badge(part.status), part.detail] for part in ordered)
    return table([kind, "Result", ""], rows) if parts else None


def _scope(result: Result) -> Iterator[tuple[str, Content]]:
    yield from (("Written for", era) for era in wording.eras(result))
    yield "Examined", count(result.examined, "file")
    for path, reason in result.skipped.items():
        yield "Not examined", [tag("code", wording.place(result, path)), f" {reason}"]
    if result.unchecked:
        yield "Not checked", wording.unchecked(result, len(result.unchecked))
    yield from (("Notice", prose(notice)) for notice in result.notices)
