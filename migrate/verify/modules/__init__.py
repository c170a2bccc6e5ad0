"""Verify without a command: compare each `nn.Module` class and autograd Function on made-up inputs."""

from migrate.verify.modules.by_module import verify_modules

__all__ = ["verify_modules"]
