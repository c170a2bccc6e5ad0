from fixers.bases.keywords import KeywordRule


class RenamedKeywords(KeywordRule):
    """Use today's names for the keyword arguments of torch's functions.

    The old ones raise a TypeError.
    """

    name = "renamed-keywords"
    before = "noise = torch.normal(means=mu, std=sigma)"
    after = "noise = torch.normal(mean=mu, std=sigma)"
    keywords = {
        "torch.split": {"split_size": "split_size_or_sections"},
        "torch.normal": {"means": "mean"},
        "torch.distributions.Normal": {"mean": "loc", "std": "scale"},
        "torch.cat": {"seq": "tensors"},
        "torch.stack": {"seq": "tensors", "sequence": "tensors"},
        "torch.chunk": {"tensor": "input"},
        "torch.unbind": {"tensor": "input"},
    }
