"""Run one side once: a scratch copy, a process under limits, and what the probe recorded."""
