"""SciPy, Pillow, PyYAML, scikit-learn and pandas."""
