"""The engines on trial and their outputs."""
