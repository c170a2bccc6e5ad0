from fixers.analysis.values import Array, Instance, Object, Value
from fixers.context import Context
from fixers.findings import fixed, note
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class YamlLoader(Rule):
    """Name the loader of `yaml.load`.

    `FullLoader` reads what the old default did, tuples included, but builds no objects. Where the project itself dumps
    objects, such as parsed arguments or NumPy scalars, the old unsafe loader stays, with a note.
    """

    name = "yaml-loader"
    changed_in = "PyYAML 6"
    calls = ("yaml.load", "yaml.load_all")
    before = "import yaml\nconfig = yaml.load(open(path))"
    after = "import yaml\nconfig = yaml.load(open(path), Loader=yaml.FullLoader)"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        if call.starred or len(call.arguments) != 1:
            return None
        message = "yaml.load needs a loader."
        if not context.once("yaml objects", lambda: _project_has_objects(context)):
            return fixed(message, context.edit.add_argument(call, "Loader=yaml.FullLoader"))
        advice = "This loader builds objects, so a file can run code: load only files that you trust."
        return [fixed(message, context.edit.add_argument(call, "Loader=yaml.UnsafeLoader")), note(advice)]


def _project_has_objects(context: Context) -> bool:
    project = context.facts.project
    for number, summary in enumerate(project.summaries):
        if "yaml" in summary.text:
            dumps = (call for call in project.module(number).find(n.Call) if context.name(call.func) == "yaml.dump")
            if "!!python/object" in summary.text or any(
                call.args and _is_object(context.value(call.args[0]), context) for call in dumps
            ):
                return True
    return False


def _is_object(value: Value, context: Context, depth: int = 3) -> bool:
    if any(type(atom) in (Instance, Object, Array) or getattr(atom, "numpy", False) for atom in value.atoms):
        return True
    return (
        depth > 0
        and not value.unknown
        and bool(value)
        and _is_object(context.facts.elements(value), context, depth - 1)
    )
