"""The era layer's host side: rewrites a scratch copy so that its operations pass through `probe.emulation`."""

from migrate.verify.instrument.tree import instrument_tree

__all__ = ["instrument_tree"]
