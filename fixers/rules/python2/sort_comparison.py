from fixers.analysis.values import Container
from fixers.bases.python2 import Python2Rule
from fixers.context import Context
from fixers.findings import fixed
from fixers.rule import Outcome
from fixers.syntax import nodes as n


class SortComparison(Python2Rule):
    """Sort by a key, since `sort` and `sorted` no longer take a function that compares.

    `functools.cmp_to_key` gives the same order. `key` and `reverse` must now be passed by name.
    """

    name = "sort-comparison"
    calls = ("builtins.sorted",)
    methods = ("sort",)
    before = "import functools\nrows = sorted(rows, cmp=by_length)"
    after = "import functools\nrows = sorted(rows, key=functools.cmp_to_key(by_length))"

    def transform(self, call: n.Call, context: Context) -> Outcome:
        first, edit = int(call.receiver is None), context.edit
        compare, key = call.argument(first, "cmp"), call.argument(first + 1, "key")
        if compare is None or call.starred:
            return None
        if call.receiver:
            value = context.value(call.receiver)
            is_list = value.only(Container) or (
                value.unknown and (compare.label or isinstance(compare.value, n.Lambda))
            )
            if not is_list or context.facts.defines(call.receiver, "sort"):
                return None
        reverse = call.argument(first + 2)
        edits = [edit.rename(reverse, "reverse")] if reverse else []
        if compare.value.text == "None":
            edits += edit.remove_items(call, [compare]) + ([edit.rename(key, "key")] if key and not key.label else [])
        elif key:
            item = edit.spelling(call).unused_name("item")
            template = f"key=lambda {item}: functools.cmp_to_key($compare)($key({item}))"
            both = edit.code(call, template, compare=compare.value, key=key.value)
            start, end = min(compare.start, key.start), max(compare.end, key.end)
            if any(start < each.start < end and each not in (compare, key) for each in call.arguments):
                edits += [edit.splice(compare, compare.start, compare.end, both), *edit.remove_items(call, [key])]
            else:
                edits.append(edit.splice(compare, start, end, both))
        else:
            edits.append(edit.replace(compare, "key=functools.cmp_to_key($compare)", compare=compare.value))
        return fixed("Sorting takes a key, not a function that compares.", edits)
