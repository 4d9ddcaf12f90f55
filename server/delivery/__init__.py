"""Checks before delivery, and downloads."""
