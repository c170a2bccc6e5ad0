"""Code that asks which torch it runs on."""
