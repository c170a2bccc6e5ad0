import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from fixers.bases.file_rule import FileRule, PortedCode
from fixers.findings import Remark
from fixers.releases.installing import advice_on
from fixers.requirements.commands import SCRIPTS
from fixers.requirements.demands import Demands, series_for
from fixers.requirements.layout import dropped, respecified
from fixers.requirements.pins import Pin
from fixers.requirements.reading import MANIFESTS, is_named, pins_in
from fixers.syntax import SourceError
from fixers.syntax.base import File

_BY_HAND = {
    "hash": "Change it to {}, and compute the hashes anew.",
    "address": "Ask for {} in place of this wheel.",
    "list": "Change it to {}, or remove it.",
}
_TORCH_BRINGS = re.compile(r"nvidia-(cu|nccl|nvjitlink|nvtx|nvshmem).*-cu\d+|triton")


class PinnedVersions(FileRule):
    """Raise every pin that rules out the target, the port's edits, or another pin that was raised.

    The port would not install or not run with them. The rule reads requirements files, `setup.py`, `setup.cfg`,
    `pyproject.toml`, `Pipfile`, conda environments, and the commands in scripts, Dockerfiles and CI files. A pin that
    allows what is needed stays. One with hashes, or the address of a wheel, gets a to-do.
    """

    name = "pinned-versions"
    files = f"{MANIFESTS}|{SCRIPTS}"
    example_files = ("setup.py", "requirements.txt")
    before = "setup(install_requires=['torch>=0.3,<0.4', 'tqdm'], python_requires='<3')"
    after = "setup(install_requires=['torch>=2.14', 'tqdm'], python_requires='>=3.11')"

    def examine(self, texts: Mapping[str, str], port: PortedCode) -> Iterator[Remark]:
        environments: dict[str, list[tuple[str, Pin]]] = defaultdict(list)
        for path, text in texts.items():
            folder = re.sub(r"(^|/)requirements$", "", posixpath.dirname(path)) if is_named(path, MANIFESTS) else ""
            try:
                environments[folder] += [(path, pin) for pin in pins_in(path, text) if _counts(path, pin, port)]
            except SourceError as error:
                at = File(path, text).line_starts[: error.line][-1]
                yield Remark("todo", f"Its pins were not examined: {error.cause}.", path, at)
        for pins in environments.values():
            demands = Demands(
                [pin for _, pin in pins], port.target, series_for(port.target, port.installed), port.edited
            )
            raised = demands.raised
            yield from filter(
                None, (_raised(path, pin, texts[path], demands, raised) for path, pin in pins if pin.applies)
            )
            unknown = [(path, pin) for path, pin in pins if _is_unknown(pin) and pin.package not in raised]
            if unknown and "torch" in raised:
                names = list(dict.fromkeys(pin.name for _, pin in unknown))
                listed = ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
                message = f"Whether the pins of {listed} still install is not known offline. --env resolves them."
                yield Remark("note", message, unknown[0][0], unknown[0][1].start)


def _counts(path: str, pin: Pin, port: PortedCode) -> bool:
    """A test of current code on an older Python gets an older torch, and goes on working."""
    idle = pin.package == "python" and not port.moved and not is_named(path, MANIFESTS)
    return not idle and pin.package not in port.lost_packages


def _raised(path: str, pin: Pin, text: str, demands: Demands, raised: set[str]) -> Remark | None:
    advice = advice_on(pin.package)
    if demand := demands.unmet(pin):
        why, spec = f"{pin.shown} cannot stay: {demand.reason}.", demands.new_spec(pin)
        if advice and advice.action == "to-do" and advice.oldest:
            return (
                Remark("todo", f"{pin.shown}: {advice.why}", path, pin.start)
                if pin.meets(f">={advice.oldest}")
                else None
            )
    elif pin.supported and raised and pin.meets("<" + (lowest := demands.lowest("python")).lstrip(">=")):
        why = f"{pin.shown} admits Pythons on which the raised pins do not install."
        kept = [clause.strip() for clause in pin.spec.split(",") if clause.strip().startswith("<")]
        spec = lowest.replace(">=", "^") if pin.spec.startswith("^") else ",".join([lowest, *kept])
    elif "torch" in raised and pin.spec and _TORCH_BRINGS.fullmatch(pin.package):
        why, spec = f"{pin.shown} belonged to the old torch. The new one brings its own.", ""
        if pin.package != "triton" and not pin.held_by and (splice := dropped(pin, text)):
            return Remark("fixed", why, path, pin.start, [splice])
    else:
        return None
    if pin.held_by:
        wanted = pin._replace(spec=f"=={spec}" if pin.held_by == "address" and spec[:1].isdigit() else spec).shown
        return Remark("todo", f"{why} {_BY_HAND[pin.held_by].format(wanted)}", path, pin.start)
    return Remark("fixed", why, path, pin.start, respecified(pin, text, spec))


def _is_unknown(pin: Pin) -> bool:
    known = advice_on(pin.package) or pin.package.startswith(("python", "torchvision", "torchaudio"))
    return pin.applies and not known and not pin.meets(">=9999") and not _TORCH_BRINGS.fullmatch(pin.package)
