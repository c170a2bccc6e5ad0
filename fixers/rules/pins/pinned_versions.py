from fixers.context import Context
from fixers.findings import fixed
from fixers.releases.pins import Pin
from fixers.rewrites.pins import new_spec, repins, why
from fixers.rule import Outcome, Rule
from fixers.syntax import nodes as n


class PinnedVersions(Rule):
    """Raise pins of torch, torchvision and Python that rule out the target.

    The port would not run with what they install. The rule reads `setup.py`, `setup.cfg`, `pyproject.toml`, `Pipfile`,
    requirements files and conda environments. A pin that allows the target stays. One with hashes, or the address of
    a wheel, gets a to-do.
    """

    name = "pinned-versions"
    kinds = (n.String,)
    example_files = ("setup.py", "requirements.txt")
    before = "setup(install_requires=['torch>=0.3,<0.4', 'tqdm'], python_requires='<3')"
    after = "setup(install_requires=['torch>=2.14', 'tqdm'], python_requires='>=3.11')"

    def transform(self, string: n.String, context: Context) -> Outcome:
        """The other files are not Python, so the application hands them to `repins` itself."""
        if string.file.path.rpartition("/")[2] != "setup.py" or not isinstance(value := string.value, str):
            return None
        if string.parent and string.parent.label == "python_requires":
            pin = Pin("python", "python", value, string.start, string.end)
            new = new_spec(pin, context.target) if value.strip() else None
            return fixed(why(pin, context.target), context.edit.replace(string, repr(new))) if new else None
        if isinstance(string.parent, n.ExprStatement):
            return None
        edit, at = context.edit, string.start
        return [
            fixed(pin.message, edit.splice(string, at + pin.start, at + pin.end, pin.new))
            for pin in repins(string.text, context.target)
            if pin.new
        ]
