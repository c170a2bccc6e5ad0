"""Run an original and its port, and say whether they compute the same thing."""

from typing import TYPE_CHECKING

from migrate.progress import Progress
from migrate.verify.request import Request

if TYPE_CHECKING:
    from migrate.verify.verification import Verification


def verify(request: Request, progress: Progress) -> "Verification":
    """Compare the two trees under `--run`, or module by module without it."""
    from migrate.verify.headline import with_headline

    if request.options.run is None:
        from migrate.verify.modules import verify_modules

        return with_headline(verify_modules(request, progress), request)
    from migrate.verify.by_command import verify_command

    return with_headline(verify_command(request, progress), request)
