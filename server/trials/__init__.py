"""Trials that many projects work in."""
