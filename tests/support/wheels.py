"""Empty wheels, for building environments without an index."""

import contextlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


def write_wheel(folder, name, version, requires=()):
    folder.mkdir(exist_ok=True)
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    with zipfile.ZipFile(folder / f"{name}-{version}-py2.py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", f"__version__ = {version!r}\n")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


@contextlib.contextmanager
def dated_index(folder, releases):
    """The address of an index on the loopback interface. `releases` gives each one's day and what it requires."""
    for (name, version), (day, requires) in releases.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        write_wheel(folder / name, name, version, requires)
        wheel = f"{name}-{version}-py2.py3-none-any.whl"
        with open(folder / name / "index.html", "a") as page:
            page.write(f'<a href="{wheel}" data-upload-time="{day}T00:00:00Z">{wheel}</a>\n')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
