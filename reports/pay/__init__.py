"""Rates and statements."""
