"""Models of what libraries return. Every module in this folder is loaded, so a new model needs no other change."""

from fixers.loading import modules_in

_MODELS = list(modules_in(__name__))
