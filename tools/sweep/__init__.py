"""One set of generated probes, run on real releases and under the era layer. See docs/sweep.md."""
