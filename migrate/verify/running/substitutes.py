"""Learn from a run that both sides need the simulated device, a folder beside the project, or stand-in data."""

from migrate.verify.probe.device.needs import lacks_gpu
from migrate.verify.running.runtime import Bench, Execution
from migrate.verify.running.trace import Trace
from migrate.words import some

OUTPUT_SEARCHED = 1 << 16


def simulate_if_needed(bench: Bench, original: Execution) -> bool:
    """Whether the run must be repeated, because the original failed for want of a GPU and later runs will have one.

    Simulating from the start would be slower, and would change the path of code that asks whether there is a GPU.
    """
    ending = original.exit
    if bench.request.options.device != "auto" or bench.learnt.get("simulate_device"):
        return False
    failed = not ending.ok or "Traceback" in ending.stderr
    if not failed or not lacks_gpu(ending.stdout[-OUTPUT_SEARCHED:] + ending.stderr):
        return False
    bench.progress("The original needs CUDA: running again on a simulated device")
    bench.learnt["simulate_device"] = True
    return True


def show_neighbours_if_needed(bench: Bench, original: Execution) -> bool:
    """Likewise, because the original failed for want of something that lies beside the user's project."""
    ending = original.exit
    if ending.ok and "Traceback" not in ending.stderr:
        return False
    output = ending.stdout[-OUTPUT_SEARCHED:] + ending.stderr
    if missed := bench.neighbours.add_missed(original.root, original.out.parent, output):
        bench.progress(f"The original needs {some(missed, 3)}, outside the project: running again with that in view")
    return bool(missed)


def stand_in_if_needed(bench: Bench, original: Trace, port: Trace) -> bool:
    """Likewise, because only one side found its data: releases keep it in different folders and formats."""
    ours, theirs = ({event["what"] for event in trace.others["stand-in"]} for trace in (original, port))
    if bench.reference != "real" or ours == theirs or bench.learnt.get("always_stand_in"):
        return False
    bench.progress("Only one side found its data on disk: running again with stand-ins on both")
    bench.learnt["always_stand_in"] = True
    return True
