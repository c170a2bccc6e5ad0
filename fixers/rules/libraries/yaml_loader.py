from collections.abc import Iterator

from fixers.analysis.values import Array, Instance, Object, Value
from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.saved_files.places import places_of, same_file
from fixers.queries.uses import call_taking
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n
from fixers.syntax.base import Node


class YamlLoader(Rule):
    """Name the loader of `yaml.load`.

    `FullLoader` reads what the old default did, tuples included, but builds no objects. Where the project itself dumps
    objects to this very file, such as parsed arguments or NumPy scalars, the old unsafe loader stays, with a note.
    Where it may be this file, that is a to-do.
    """

    name = "yaml-loader"
    calls = ("yaml.load", "yaml.load_all")
    before = "import yaml\nconfig = yaml.load(open(path))"
    after = "import yaml\nconfig = yaml.load(open(path), Loader=yaml.FullLoader)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if call.starred or len(call.arguments) != 1:
            return None
        message, source, project = "yaml.load needs a loader.", call.arguments[0].value, context.facts.project
        dumps = map(project.node, context.once("yaml objects", lambda: list(_dumps_of_objects(context))))
        answers = {_reads(source, each, context) for each in dumps}
        if True in answers or "!!python/object" in str(context.value(source).const):
            advice = "This loader builds objects, so a file can run code: load only files that you trust."
            return [fixed(message, context.edit.add_argument(call, "Loader=yaml.UnsafeLoader")), note(advice)]
        doubt = "The project dumps objects, which FullLoader refuses. If this file holds some, use yaml.UnsafeLoader."
        return [
            fixed(message, context.edit.add_argument(call, "Loader=yaml.FullLoader")),
            *[todo(doubt)] * (None in answers),
        ]


def _dumps_of_objects(context: Context) -> Iterator[int]:
    project = context.facts.project
    for number, summary in enumerate(project.summaries):
        for call in project.module(number).file.of(n.Call) if "dump" in summary.mentioned else ():
            if (
                context.name(call.func) == "yaml.dump"
                and call.args
                and _is_object(context.value(call.args[0]), context)
            ):
                yield call.site


def _reads(source: Node, dump: Node, context: Context) -> bool | None:
    """Whether what is loaded is what this call dumped."""
    assert isinstance(dump, n.Call)
    if dump in (source, *context.facts.origins(source)):
        return True
    writes = (each for each in map(call_taking, context.facts.uses(dump)) if each and each.method == "write")
    files = [dump.arg(1, "stream"), *(each.receiver for each in writes)]
    read = source.receiver if isinstance(source, n.Call) and source.method == "read" else None
    saved = [place for each in files if each for place in places_of(each, context)]
    return same_file(places_of(read or source, context), saved)


def _is_object(value: Value, context: Context, depth: int = 3) -> bool:
    if any(type(atom) in (Instance, Object, Array) or getattr(atom, "numpy", False) for atom in value.atoms):
        return True
    return (
        depth > 0
        and not value.unknown
        and bool(value)
        and _is_object(context.facts.elements(value), context, depth - 1)
    )
