"""For how many `nn.Module` classes and autograd Functions does `verify` without `--run` find inputs?

    python benchmarks/module_coverage.py FOLDER [--list repos.json] [--only REGEX] [--failures]

FOLDER holds one checkout or git clone for each repository, named `owner+name`. The list is a JSON array of objects with
`repo` (`owner/name`), `commit`, `from` (the torch release) and `python`. Without it, every subfolder is taken as it is.
This runs the definitions in those repositories, though not their training.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fixers.releases.era import Era, parse_version
from migrate.project.settings import Options
from migrate.project.tree import Tree
from migrate.verify.modules.project import ModuleIndex
from migrate.verify.modules.recipes import Prospect, find_recipes
from migrate.verify.request import Request

TARGET = 0.70


def checkout(folder: Path, commit: str | None, scratch: Path) -> Path:
    """The files at the commit if `folder` is or holds a git directory, else the folder itself."""
    heads = [head for pattern in ("HEAD", "*/HEAD", "*/.git/HEAD") for head in folder.glob(pattern)]
    if not commit or not heads:
        return folder
    git = ["git", "-C", heads[0].parent]
    listing = subprocess.run([*git, "ls-tree", "-rz", "--name-only", commit], capture_output=True, check=True)
    for name in filter(None, os.fsdecode(listing.stdout).split("\0")):
        content = subprocess.run([*git, "cat-file", "blob", f"{commit}:{name}"], capture_output=True)
        if content.returncode == 0:  # a partial clone may lack its largest files
            path = scratch / folder.name / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.stdout)
    return scratch / folder.name


def search(folder: Path, entry: dict[str, str], options: Options) -> list[Prospect]:
    with tempfile.TemporaryDirectory() as scratch:
        tree = Tree(checkout(folder, entry.get("commit"), Path(scratch)))
        project = ModuleIndex(tree)
        era = Era(parse_version(entry["from"]), parse_version(entry["python"]))
        request = Request(tree, tree, era, options)
        return find_recipes(project, request, lambda line: None) if project.targets else []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--list", type=Path)
    parser.add_argument("--only", default="", metavar="REGEX")
    parser.add_argument("--from", dest="torch", default="1.0", help="the torch release, where there is no list")
    parser.add_argument("--legacy-python")
    parser.add_argument("--timeout", type=float, help="as for verify")
    parser.add_argument("--failures", action="store_true", help="say why, for each class without inputs")
    args = parser.parse_args()
    unlisted = [{"repo": path.name, "from": args.torch, "python": "3.6"} for path in sorted(args.folder.glob("*/"))]
    findings, options = [], Options(legacy_python=args.legacy_python, timeout=args.timeout)
    print(f"{'repository':50} classes  alone  inside another  seconds")
    for entry in json.loads(args.list.read_text()) if args.list else unlisted:
        if not re.search(args.only, entry["repo"]):
            continue
        started = time.monotonic()
        found = search(args.folder / entry["repo"].replace("/", "+"), entry, options)
        alone, inside = sum(bool(each.recipe) for each in found), sum(bool(each.inside) for each in found)
        print(f"{entry['repo']:50} {len(found):7} {alone:6} {inside:15} {time.monotonic() - started:8.0f}", flush=True)
        for each in found:
            if args.failures and each.reason:
                print(f"    {each.target.path}:{each.target.line} {each.target.name}: {each.reason}")
        findings += found
    if not findings:
        parser.error(f"no classes found under {args.folder}")
    alone, inside = sum(bool(each.recipe) for each in findings), sum(bool(each.inside) for each in findings)
    share = (alone + inside) / len(findings)
    print(
        f"Inputs for {alone + inside} of {len(findings)} classes ({share:.0%}): {alone} alone, {inside} inside another"
    )
    return int(share < TARGET)


if __name__ == "__main__":
    sys.exit(main())
