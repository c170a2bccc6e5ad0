from collections.abc import Iterator, Mapping

from fixers.bases.file_rule import FileRule, PortedCode
from fixers.findings import Remark
from fixers.releases.calendar import show_release
from fixers.requirements.commands import SCRIPTS
from fixers.requirements.demands import series_for
from fixers.requirements.layout import added, dropped, in_style, respecified
from fixers.requirements.pins import Pin
from fixers.requirements.reading import MANIFESTS, is_named, readable_pins

_SUCCESSORS = {"gym": "gymnasium", "pytorch-transformers": "transformers", "pytorch-pretrained-bert": "transformers"}


class ImportedPackages(FileRule):
    """Ask for the packages that the port has come to import, and no longer for those that it replaced.

    A port from gym to Gymnasium does not start where only gym is installed. A new requirement takes the place of the
    one that it replaces, or else goes beside torch's.
    """

    name = "imported-packages"
    files = f"{MANIFESTS}|{SCRIPTS}"
    example_files = ("setup.py", "requirements.txt")
    before = """
        from sklearn.externals import joblib
        setup(install_requires=['torch'], version=joblib.load('version'))
    """
    after = """
        import joblib
        setup(install_requires=['joblib', 'torch'], version=joblib.load('version'))
    """

    def examine(self, texts: Mapping[str, str], port: PortedCode) -> Iterator[Remark]:
        pins = {path: [pin for pin in readable_pins(path, text) if pin.applies] for path, text in texts.items()}
        if not any(pins.values()):
            return
        lost, gained = port.lost_packages, port.gained_packages - {"torch"}
        for path, listed in pins.items():
            missing = gained - {pin.package for pin in listed}
            for pin in (pin for pin in listed if pin.package in lost):
                if (successor := _SUCCESSORS.get(pin.package)) in missing and not pin.held_by:
                    splices = respecified(pin, texts[path], _spec(pin, successor, port), successor)
                    yield Remark("fixed", f"The port imports {successor} for {pin.name}.", path, pin.start, splices)
                    missing.remove(successor)
                elif splice := dropped(pin, texts[path]):
                    yield Remark("fixed", f"The port no longer imports {pin.name}.", path, pin.start, [splice])
                else:
                    yield Remark("note", f"The port no longer imports {pin.name}, so it can go.", path, pin.start)
            if anchor := _anchor(path, pins):
                for name in sorted(missing):
                    message = f"The port imports {name}."
                    splice = None if anchor.held_by else added(anchor, texts[path], name, _spec(anchor, name, port))
                    if splice:
                        yield Remark("fixed", message, path, anchor.start, [splice])
                    else:
                        yield Remark("todo", f"{message} Add it.", path, anchor.start)


def _anchor(path: str, pins: Mapping[str, list[Pin]]) -> Pin | None:
    """A file that asks for torch describes where the code runs. So does the main file, if none does."""
    asking = [pin for pin in pins[path] if pin.package == "torch"]
    if asking or any(pin.package == "torch" for listed in pins.values() for pin in listed):
        return asking[-1] if asking else None
    main = "/" not in path and is_named(path, r"requirements\.txt|setup\.py|setup\.cfg|environment\.ya?ml")
    return next((pin for pin in pins[path] if main and pin.package != "python" and pin.layout != "value"), None)


def _spec(like: Pin, package: str, port: PortedCode) -> str:
    series = series_for(port.target, port.installed).get(package)
    return in_style(like, show_release(series)) if series and like.spec.strip("*") else ""
