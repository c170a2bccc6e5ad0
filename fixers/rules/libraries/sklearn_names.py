from fixers.bases.table import Advice, Inline, Move, Row, TableRule
from fixers.context import Context
from fixers.findings import fixed, note, todo
from fixers.queries.arguments import bind, bind_values
from fixers.queries.uses import call_of
from fixers.rule import Outcome
from fixers.syntax import nodes as n
from fixers.syntax.base import Node

_OLD = "sklearn.cross_validation"
_SEARCHES = ("sklearn.grid_search.GridSearchCV", "sklearn.grid_search.RandomizedSearchCV")
_THREE_FOLDS = (f"{_OLD}.cross_val_score", f"{_OLD}.cross_val_predict", *_SEARCHES)
_MOVED = (f"{_OLD}.train_test_split", "sklearn.grid_search.ParameterGrid", *_THREE_FOLDS)
_IMPUTER, _JACCARD = "sklearn.preprocessing.Imputer", "sklearn.metrics.jaccard_similarity_score"


class SklearnNames(TableRule):
    """Replace the modules and names that scikit-learn removed.

    The old `KFold` took the number of samples and was itself the list of splits. Three folds were the default, where
    it is now five.
    """

    name = "sklearn-names"
    before = "from sklearn.cross_validation import train_test_split\ntrain, test = train_test_split(rows)"
    after = "from sklearn.model_selection import train_test_split\ntrain, test = train_test_split(rows)"
    rows = {
        _OLD: Advice("Use sklearn.model_selection, whose splitters take the data in split()."),
        "sklearn.grid_search": Advice("Use sklearn.model_selection."),
        **{old: Move(f"sklearn.model_selection.{old.rpartition('.')[2]}") for old in _MOVED},
        f"{_OLD}.KFold": Inline("n", "KFold(n_splits).split(range($n))"),
        f"{_OLD}.StratifiedKFold": Inline("y", "StratifiedKFold(n_splits).split($y, $y)"),
        "sklearn.externals.joblib": Move("joblib"),
        "sklearn.externals.six": Move("six"),
        "sklearn.datasets.samples_generator": Move("sklearn.datasets"),
        "sklearn.metrics.classification": Move("sklearn.metrics"),
        "sklearn.utils.linear_assignment_": Advice("Use scipy.optimize.linear_sum_assignment."),
        "sklearn.utils.linear_assignment_.linear_assignment": Inline(
            "X", "numpy.transpose(scipy.optimize.linear_sum_assignment($X))"
        ),
        _IMPUTER: Inline("", "SimpleImputer()"),
        _JACCARD: Inline("y_true y_pred", "accuracy_score($y_true, $y_pred)"),
    }

    def transform(self, node: Node, context: Context) -> Outcome:
        outcome, call = super().transform(node, context), call_of(node)
        if (
            call
            and context.name(node) in _THREE_FOLDS
            and len(call.args) < 4
            and not call.starred
            and not call.argument(None, "cv")
        ):
            three = fixed("The default was three folds.", context.edit.add_argument(call, "cv=3"))
            return [three, outcome] if isinstance(outcome, type(three)) else three
        return outcome

    def use(self, node: Node, name: str, row: Row, context: Context) -> Outcome:
        call = call_of(node)
        if call and name.endswith("KFold"):
            return _folds(call, name.rpartition(".")[2], context)
        if call and name == _IMPUTER:
            return _imputer(call, context)
        if call and name == _JACCARD and call.args:
            return _jaccard(call, context)
        return super().use(node, name, row, context)


def _folds(call: n.Call, kind: str, context: Context) -> Outcome:
    given, edit = bind_values(call, "data|n|y n_folds shuffle random_state"), context.edit
    if not given or "data" not in given:
        return todo(f"Use sklearn.model_selection.{kind}(n_splits).split(X, y).")
    shuffled = "shuffle" in given and given["shuffle"].text != "False"
    options = [
        edit.code(call, f"{key}=$v", v=given[key]) for key in ("shuffle", "random_state") if key in given and shuffled
    ]
    splitter = edit.spelling(call).spell(f"sklearn.model_selection.{kind}", call)
    template = (
        "list($kind($folds, $options).split(range($data)))"
        if kind == "KFold"
        else "list($kind($folds, $options).split($data, $data))"
    )
    done = fixed(
        f"{kind} now takes the data in split().",
        edit.replace(call, template, kind=splitter, folds=given.get("n_folds", 3), options=options, data=given["data"]),
    )
    return (
        done
        if kind == "KFold"
        else [done, note("scikit-learn 0.22 changed which samples go to which stratified fold.")]
    )


def _imputer(call: n.Call, context: Context) -> Outcome:
    given, edit = bind(call, "missing_values strategy axis verbose copy"), context.edit
    if given is None or ("axis" in given and context.value(given["axis"].value).const != 0):
        return todo("Use sklearn.impute.SimpleImputer, on the transpose for axis=1.")
    kept = {
        key: each.value
        for key, each in given.items()
        if key not in ("axis", "verbose") and context.value(each.value).const != "NaN"
    }
    arguments = [edit.code(call, f"{key}=$v", v=value) for key, value in kept.items()]
    kind = edit.spelling(call).spell("sklearn.impute.SimpleImputer", call, bare=isinstance(call.func, n.Name))
    return fixed(
        "Imputer is now SimpleImputer.", edit.replace(call, "$kind($arguments)", kind=kind, arguments=arguments)
    )


def _jaccard(call: n.Call, context: Context) -> Outcome:
    edit, truth = context.edit, context.value(call.args[0])
    if truth.rank == 2 and (truth.shape or [1])[-1] != 1:
        edits = (
            edit.retarget(call.func, "sklearn.metrics.jaccard_score"),
            edit.add_argument(call, "average='samples'"),
            edit.add_argument(call, "zero_division=1"),
        )
        return fixed("For several labels a sample, this is jaccard_score.", edits)
    done = fixed(
        "For one label a sample, this was the accuracy.", edit.retarget(call.func, "sklearn.metrics.accuracy_score")
    )
    if truth.rank == 1 or context.facts.elements(truth).is_number:
        return done
    return [done, todo("If a sample has several labels, use jaccard_score(average='samples') instead.")]
