"""Record when each release of each package came out, in `fixers/releases/calendar.json`.

    python tools/record_calendar.py INDEX [PACKAGE...]

INDEX is the address of a package index with the JSON form of the simple API. Without packages, it renews those that
the calendar has.
"""

import json
import re
import sys
from pathlib import Path
from urllib.request import Request, urlopen

CALENDAR = Path(__file__).parent.parent / "fixers" / "releases" / "calendar.json"
SINCE = "2016"
NOT_ON_THE_INDEX = {
    "torch": {
        "0.3": "2017-12-05",
        "0.3.1": "2018-02-14",
        "0.4": "2018-04-24",
        "0.4.1": "2018-07-26",
        "1.0": "2018-10-02",
    }
}
"""For torch 1.0 it is the day of the preview, which was widely used."""


def release_days(index: str, package: str) -> dict[str, str]:
    request = Request(f"{index.rstrip('/')}/{package}/", headers={"Accept": "application/vnd.pypi.simple.v1+json"})
    with urlopen(request, timeout=120) as answer:
        files = json.load(answer)["files"]
    days: dict[str, str] = {}
    for file in sorted((each for each in files if each.get("upload-time")), key=lambda each: each["upload-time"]):
        if final := re.match(r"\D+-(\d+\.\d+)(?:\.0|(\.\d+))?(?:\.post\d+)?(?:-|\.tar|\.zip)", file["filename"]):
            days.setdefault(final[1] + (final[2] or ""), file["upload-time"][:10])
    days |= NOT_ON_THE_INDEX.get(package, {})
    in_order = sorted(days, key=lambda release: [*map(int, release.split("."))])
    return {release: days[release] for release in in_order if days[release] >= SINCE}


def main(index: str, *packages: str) -> None:
    calendar = json.loads(CALENDAR.read_text()) if CALENDAR.exists() else {}
    calendar |= {package: release_days(index, package) for package in packages or calendar}
    rows = (f"{json.dumps(package)}: {json.dumps(days)}" for package, days in sorted(calendar.items()))
    CALENDAR.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
