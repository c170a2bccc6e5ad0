"""Hold the simulated device against real CUDA, then verify and time the example on the GPU.

Run it from a clone, on a machine with an NVIDIA GPU. The status is 1 if anything disagrees. With --rehearse the
simulated device stands for the GPU, which tries this script and says nothing about CUDA.
"""

import argparse
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "verify" / "device" / "cuda_cases.py"
TARGET_SECONDS = 600
ONTO_THE_GPU = {"Variable(images": "Variable(images.cuda()", "Variable(labels": "Variable(labels.cuda()"}
ONTO_THE_GPU |= {"model = Net()": "model = Net().cuda()"}
MISTAKES = {
    "another dropout rate": ("0.2, training", "0.3, training"),
    "a model on the CPU": ("Net().to(device)", "Net()"),
}


def outcomes(manner: str, snippets: list[str]) -> dict[str, str]:
    """A device or an error, for each."""
    hidden = {} if manner == "real" else {"CUDA_VISIBLE_DEVICES": ""}
    words = [sys.executable, "-B", "-Wignore", str(CASES), str(ROOT / "migrate" / "verify" / "probe")]
    given = json.dumps({manner: snippets})
    done = subprocess.run(words, input=given, env=os.environ | hidden, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])[1]


def simulation_faults(rehearse: bool) -> Iterator[str]:
    """Where both raise the same kind of error, other words are shown but are no fault."""
    cases = runpy.run_path(str(CASES))
    snippets = [*cases["ON_GPU"], *cases["ON_GPU_TODAY"], *cases["ON_CPU"], *cases["REFUSED"]]
    simulated, real = outcomes("strict", snippets), outcomes("strict" if rehearse else "real", snippets)
    agreed = 0
    for snippet in snippets:
        both = f"{snippet.strip()}\n    simulated: {simulated[snippet]}\n    real: {real[snippet]}"
        if simulated[snippet].partition(": ")[0] != real[snippet].partition(": ")[0]:
            yield both
            continue
        agreed += 1
        if cases["REFUSED"].get(snippet, "") not in real[snippet]:
            print(f"Other words: {both}")
    print(f"The simulated device agrees on {agreed} of {len(snippets)} snippets.")


def tool(*words: str | Path) -> dict[str, Any]:
    command = [sys.executable, "-m", "migrate", *map(str, words), "--from", "0.3", "--format", "json"]
    return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE).stdout)


def replaced(text: str, *pairs: tuple[str, str]) -> str:
    for old, new in pairs:
        assert old in text, old
        text = text.replace(old, new)
    return text


def example_faults(home: Path, rehearse: bool) -> Iterator[str]:
    source = replaced((ROOT / "examples" / "classifier" / "main.py").read_text(), *ONTO_THE_GPU.items())
    original, port = home / "original", home / "port"
    for folder in original, port:
        folder.mkdir()
        (folder / "main.py").write_text(source)
    tool("apply", port)

    def verify(*options: str) -> dict[str, Any]:
        device = ["--device", "simulated" if rehearse else "cpu"]  # `cpu` forbids a simulation, not the GPU
        limits = ["--seeds", "1", "--timeout", "90"]
        return tool("verify", original, port, "--run", "python main.py", *device, *limits, *options)["verification"]

    found = verify()
    print(f"The example: {found['verdict']}. {found['reason']}", *found["notes"], sep="\n    ")
    if found["verdict"] != "equivalent":
        yield "The example's port is not equivalent."
    if speed := found["speed"]:
        print(f"Speed on {speed['device']}: {speed['ratio']:.2f}x ({speed['low']:.2f} to {speed['high']:.2f})")
        print(*(f"    {name}: {both['port']:.3f} s" for name, both in speed["phases"].items()), sep="\n")
    if not rehearse and (not speed or speed["device"] != "cuda"):
        yield "The example was not timed on the GPU."
    faithful = (port / "main.py").read_text()
    for name, edit in MISTAKES.items():
        (port / "main.py").write_text(replaced(faithful, edit))
        found = verify("--no-speed", "--steps", "3")
        print(f"With {name}: {found['verdict']}. {found['reason']}")
        if found["verdict"] != "differs":
            yield f"A port with {name} does not differ."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="let the simulated device stand for the GPU")
    rehearse, began = parser.parse_args().rehearse, time.monotonic()
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]
    ask = "import torch; print('torch', torch.__version__, 'on', torch.cuda.get_device_name(0))"
    if not rehearse and subprocess.run([sys.executable, "-c", ask], stderr=subprocess.DEVNULL).returncode:
        parser.error(f"torch finds no GPU in {sys.executable}")
    with tempfile.TemporaryDirectory() as home:
        faults = [*simulation_faults(rehearse), *example_faults(Path(home), rehearse)]
    seconds = time.monotonic() - began
    print(*(f"FAULT: {fault}" for fault in faults), sep="\n")
    print(f"{len(faults)} faults, in {seconds:.0f} s (target: {TARGET_SECONDS})" + ", with no GPU" * rehearse)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
