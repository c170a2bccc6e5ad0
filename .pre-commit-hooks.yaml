# The analysis spans the project, so the hooks take its root and not the staged files.
- id: torch-migrate
  name: torch-migrate
  description: Fail if there is legacy PyTorch code to rewrite, or a to-do.
  entry: torch-migrate check
  language: python
  types_or: [python, jupyter]
  pass_filenames: false
  minimum_pre_commit_version: "2.9.2"

- id: torch-migrate-apply
  name: torch-migrate apply
  description: Rewrite legacy PyTorch code in place.
  entry: torch-migrate apply
  language: python
  types_or: [python, jupyter]
  pass_filenames: false
  minimum_pre_commit_version: "2.9.2"
