"""Fuzz our parser against CPython's, with atheris: `python -m tests.syntax.fuzz_parser FOLDER [libFuzzer options]`.

FOLDER keeps the corpus between runs; a failing input is saved beside it. Add what it finds to test_cpython.py.
"""

import keyword
import random
import re
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fixers.syntax"]):
    from tests.support.cpython import accepted, disagreement
    from tests.support.snippets import SNIPPETS

WORDS = [*keyword.kwlist, *keyword.softkwlist, "print", "exec", "type", "a", "f(x)", "1", "1.", "0x1", "1e1", "\u03b1"]
WORDS += ["'s'", "f'{a}'", "f'", "rf'", "'''", '"', "{{", "}}", "!r", "\\N", "...", ":=", "->", "**", "==", "+=", ">>"]
WORDS += [*"()[]{},:;.=*@-~<#\\ \t\f\r\n", "()", "[]", "\r\n", "\\\n", "\n    ", ":\n  "]


def mutate(data, max_size, seed):
    """Mostly by whole tokens, and preferring what CPython accepts: random bytes are seldom Python."""
    rng = random.Random(seed)
    if rng.random() < 0.2:
        return atheris.Mutate(data, max_size)
    tokens = re.findall(r"\w+|.", data.decode("utf-8", "ignore"), re.DOTALL)
    for _ in range(rng.choice([1, 30, 30])):
        at = rng.randint(0, len(tokens))
        new = rng.choice(["", " "]).join(["", *rng.choices(WORDS, k=rng.randint(0, 3)), ""])
        text = "".join([*tokens[:at], new, *tokens[at + rng.randint(0, 2) :]])
        if accepted(text):
            break
    return text.encode()[:max_size]


def compare(data):
    text = data.decode("utf-8", "ignore")
    if fault := disagreement(text):
        raise AssertionError(f"{text!r}: {fault}")


def main(folder, *options):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(SNIPPETS.values()):
        if isinstance(text, str) and len(text) < 200:
            Path(folder, f"seed-{number}").write_bytes(text.encode())
    defaults = ["-max_len=200", "-max_total_time=120", "-rss_limit_mb=1000", "-timeout=10"]
    atheris.Setup(
        [sys.argv[0], folder, f"-artifact_prefix={folder}-", *defaults, *options], compare, custom_mutator=mutate
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
