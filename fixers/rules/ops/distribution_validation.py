from fixers.context import Context
from fixers.findings import fixed, note
from fixers.queries.origins import made_by
from fixers.releases.changes import shown
from fixers.rule import Outcome, Rule
from fixers.syntax.nodes import Call

_ARITY = {
    **dict.fromkeys(("Exponential", "Poisson", "Dirichlet", "Chi2", "HalfNormal", "HalfCauchy"), 1),
    **dict.fromkeys(("Bernoulli", "Categorical", "OneHotCategorical", "Geometric", "Normal", "LogNormal"), 2),
    **dict.fromkeys(("Uniform", "Beta", "Gamma", "Laplace", "Cauchy", "Gumbel", "Pareto", "Weibull"), 2),
    **dict.fromkeys(("Binomial", "Multinomial", "NegativeBinomial", "StudentT", "RelaxedBernoulli"), 3),
    "RelaxedOneHotCategorical": 3,
    "MultivariateNormal": 4,
}
"""How many parameters come before `validate_args`."""


class DistributionValidation(Rule):
    """Keep distributions from checking their arguments.

    The checks are now on by default, and refuse a scale of zero, soft targets for `Bernoulli` and any value outside
    the support. Calls that plainly pass them are left alone.
    """

    name = "distribution-validation"
    calls = tuple(f"torch.distributions.{name}" for name in _ARITY)
    example_era = ((1, 4), (3, 7))
    before = "likelihood = torch.distributions.Bernoulli(probs).log_prob(pixels)"
    after = "likelihood = torch.distributions.Bernoulli(probs, validate_args=False).log_prob(pixels)"

    def transform(self, call: Call, context: Context) -> Outcome:
        kind = (context.name(call.func) or "").rpartition(".")[2]
        if kind not in _ARITY or call.starred or call.argument(_ARITY[kind], "validate_args"):
            return None
        if _plainly_valid(kind, call, context) or not context.before("distributions-validate"):
            return None
        if context.doubt:
            release = shown("distributions-validate")
            return note(f"Since {release} the arguments are checked. If this code is older, add validate_args=False.")
        return fixed(
            "The arguments were not checked by default.", context.edit.add_argument(call, "validate_args=False")
        )


def _plainly_valid(kind: str, call: Call, context: Context) -> bool:
    if kind == "Categorical":
        probabilities = call.arg(0, "probs")
        return not probabilities or made_by(probabilities, context, "softmax", "Softmax")
    scale = call.arg(1, "scale") if kind in ("Normal", "Laplace", "Cauchy") else None
    if not scale:
        return False
    value = context.value(scale)
    positive = value.is_number and (value.const or 0) > 0
    return positive or made_by(scale, context, "exp", "softplus", "ones", "ones_like")
