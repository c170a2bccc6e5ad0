from fixers.bases.defaults import Default, DefaultRule
from fixers.context import Context
from fixers.findings import note
from fixers.queries.callees import Callee
from fixers.queries.origins import made_by
from fixers.releases.changes import shown
from fixers.rule import Outcome

_ARITY = {
    **dict.fromkeys(("Exponential", "Poisson", "Dirichlet", "Chi2", "HalfNormal", "HalfCauchy"), 1),
    **dict.fromkeys(("Bernoulli", "Categorical", "OneHotCategorical", "Geometric", "Normal", "LogNormal"), 2),
    **dict.fromkeys(("Uniform", "Beta", "Gamma", "Laplace", "Cauchy", "Gumbel", "Pareto", "Weibull"), 2),
    **dict.fromkeys(("Binomial", "Multinomial", "NegativeBinomial", "StudentT", "RelaxedBernoulli"), 3),
    "RelaxedOneHotCategorical": 3,
    "MultivariateNormal": 4,
}
"""How many parameters come before `validate_args`."""


def _unless_plainly_valid(called: Callee, context: Context) -> str | None:
    if called.short == "Categorical":
        probabilities = called.arg(0, "probs")
        valid = not probabilities or made_by(probabilities, context, "softmax", "Softmax")
    elif called.short in ("Normal", "Laplace", "Cauchy") and (scale := called.arg(1, "scale")):
        value = context.value(scale)
        positive = value.is_number and (value.const or 0) > 0
        valid = positive or made_by(scale, context, "exp", "softplus", "ones", "ones_like")
    else:
        valid = called.call.starred  # a call that it refuses raises, so an unread one needs no to-do
    return None if valid else "False"


class DistributionValidation(DefaultRule):
    """Keep distributions from checking their arguments.

    The checks are now on by default, and refuse a scale of zero, soft targets for `Bernoulli` and any value outside
    the support. Calls that plainly pass them are left alone.
    """

    name = "distribution-validation"
    example_era = ((1, 4), (3, 7))
    before = "likelihood = torch.distributions.Bernoulli(probs).log_prob(pixels)"
    after = "likelihood = torch.distributions.Bernoulli(probs, validate_args=False).log_prob(pixels)"
    defaults = {
        f"torch.distributions.{name}": Default(at, "validate_args", _unless_plainly_valid, "distributions-validate")
        for name, at in _ARITY.items()
    }

    def state(self, called: Callee, row: Default, stated: str, context: Context) -> Outcome:
        if context.doubt:
            release = shown("distributions-validate")
            return note(f"Since {release} the arguments are checked. If this code is older, add {stated}.")
        return super().state(called, row, stated, context)
