"""Dockerfiles, shell and Slurm scripts, and CI files."""
