"""Managers, and the projects that they share."""
