"""What the targets in `repositories.json` call as `python $TOOLS COMMAND ...`: made-up data, and running a notebook."""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

CHANCE = np.random.RandomState(0)


def text(folder: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    for split, lines in (("train", 300), ("valid", 60), ("test", 60)):
        with Path(folder, f"{split}.txt").open("w") as file:
            for _ in range(lines):
                start, length = CHANCE.randint(40), CHANCE.randint(4, 12)
                print(*(f"w{(start + 3 * place) % 40}" for place in range(length)), file=file)


def images(folder: str) -> None:
    """One class, for `ImageFolder`."""
    from PIL import Image

    Path(folder, "a").mkdir(parents=True, exist_ok=True)
    for number in range(16):
        pixels = CHANCE.randint(0, 255, (64, 64, 3)).astype("uint8")
        Image.fromarray(pixels).save(Path(folder, "a", f"{number:02}.png"))


def cora(folder: str, width: str) -> None:
    """Features and a class for each paper in the folder's list of citations."""
    with Path(folder, "cora.content").open("w") as file:
        for paper in sorted(set(Path(folder, "cora.cites").read_text().split()), key=int):
            label, words = CHANCE.randint(7), (CHANCE.rand(int(width)) < 0.05).astype(int)
            words[label] = 1
            print(paper, *words, f"c{label}", sep="\t", file=file)


def notebook(path: str) -> None:
    """Run its code cells in order, without magics and shell lines."""
    scope = {"__name__": "__main__"}
    for number, cell in enumerate(json.loads(Path(path).read_bytes())["cells"]):
        if cell["cell_type"] == "code":
            code = re.sub(r"(?m)^(\s*)[%!].*", r"\1pass", "".join(cell["source"]))
            exec(compile(code, f"cell {number}", "exec"), scope)


COMMANDS: dict[str, Callable[..., None]] = {each.__name__: each for each in (text, images, cora, notebook)}

if __name__ == "__main__":
    COMMANDS[sys.argv[1]](*sys.argv[2:])
