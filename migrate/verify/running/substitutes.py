"""Learn from a run that both sides need the simulated device, or the same stand-in data."""

from migrate.verify.probe.device.needs import lacks_gpu
from migrate.verify.running.runtime import Bench, Execution
from migrate.verify.running.trace import Trace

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


def stand_in_if_needed(bench: Bench, original: Trace, port: Trace) -> bool:
    """Likewise, because only one side found its data: releases keep it in different folders and formats."""
    ours, theirs = ({event["what"] for event in trace.others["stand-in"]} for trace in (original, port))
    if bench.reference != "real" or ours == theirs or bench.learnt.get("always_stand_in"):
        return False
    bench.progress("Only one side found its data on disk: running again with stand-ins on both")
    bench.learnt["always_stand_in"] = True
    return True
