"""Run an original and its port, and say whether they compute the same thing."""

from dataclasses import replace
from typing import TYPE_CHECKING

from migrate.progress import Progress
from migrate.verify.request import Request

if TYPE_CHECKING:
    from migrate.verify.verification import Verification

SUGGESTION = "To compare training too, add --find-run. It runs the project's scripts, on made-up data if need be."


def verify(request: Request, progress: Progress) -> "Verification":
    """Compare the two trees under `--run`, or module by module without it."""
    from migrate.verify.headline import with_headline

    if request.options.env:
        return _in_own_environment(request, progress)
    if request.options.run is None:
        from migrate.verify.modules import verify_modules

        found = with_headline(verify_modules(request, progress), request)
        return (
            found
            if request.options.find_run
            else replace(found, notes=(*found.notes[:1], SUGGESTION, *found.notes[1:]))
        )
    from migrate.verify.by_command import verify_command

    return with_headline(verify_command(request, progress), request)


def _in_own_environment(request: Request, progress: Progress) -> "Verification":
    """Requirements that do not install are a verdict and no error, so that the port is still written to be mended."""
    from migrate.environments.port_env import in_environment
    from migrate.environments.uv import InstallError
    from migrate.verify.verification import Verification

    try:
        options, notes = in_environment(request.options, request.port, progress)
    except InstallError as error:
        real = request.options.legacy_python or request.options.legacy_env
        return Verification(
            "inconclusive",
            "real" if real else "emulated",
            f"Nothing ran, since the port's requirements do not install. uv says: {error}",
            edits_never_run=tuple(request.migration.edits) if request.migration else (),
        )
    found = verify(request._replace(options=options), progress)
    return replace(found, notes=(*notes, *found.notes))
