"""Every guess that goes by what the user called something. Each stands where the analysis cannot know the value."""

import re

ABOUT_GPU = re.compile(r"(?:cuda|cpu)(?<!\.cuda)(?<!\.cpu)|\.(?:cuda|cpu)(?!\()|gpu|device", re.IGNORECASE)
"""A test that may already keep code off a machine with no GPU, so that the device rules leave that code alone."""

SEVERAL_GPUS = re.compile(r"(?i)(?!not\b)(?!.*\b(?:and|or)\b).*(?:> *1|>= *2|multi_?gpus?\w*)")
"""All of a test for more than one GPU. Its other side is not kept off a machine that has none."""

NOT_YET_ON_GPU = re.compile(r"not \S+\.is_cuda|\S+\.device(?:\.type)? *(?:!= *\S*cuda|== *\S*cpu)\S*")
"""All of a test that a tensor on the CPU passes, so that it keeps nothing off a machine with no GPU."""

LEAVES = re.compile(r"return|raise|continue|break|(?:\w+\.)*(?:exit|quit|error|skip\w*)\(")
"""A statement that ends a branch for good, as `parser.error(...)` does."""

A_DEVICE = re.compile(r"(?i)dev|cuda|gpu|cpu|rank")
"""The `y` of `x.to(y)`, where it is a device and so cannot change the dtype."""
