"""Loads are matched to the saves of other files."""

from tests.support.rewriting import rewrite

TRAIN = """
    import argparse
    import torch

    def save(state, path):
        torch.save(state, path)

    options = argparse.ArgumentParser().parse_args()
    net = torch.nn.Linear(1, 1)
    save({'settings': options, 'net': net.state_dict()}, options.output)
    torch.save({'words': ['a', 'b']}, options.vocabulary)
"""


def loaded(use):
    return rewrite({"train.py": TRAIN, "main.py": f"import sys\nimport torch\nprint({use})\n"}, "1.0").text


def test_load_of_a_file_with_objects_may_unpickle():
    assert "weights_only=False" in loaded("torch.load(sys.argv[1])['net']")


def test_load_of_plain_data_stays_safe():
    assert "weights_only" not in loaded("torch.load(sys.argv[1])['words']")
