"""The blind sample."""
