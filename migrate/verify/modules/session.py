"""Compare the two sides module by module."""

from migrate.verify.request import Progress, Request
from migrate.verify.result import Verification


def verify_modules(request: Request, progress: Progress) -> Verification:
    return Verification("inconclusive", "emulated", "Nothing was run: give a command with --run.")
