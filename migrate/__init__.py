"""The torch-migrate application: files, verification, git, reports and the command line."""

__version__ = "0.1.0"
