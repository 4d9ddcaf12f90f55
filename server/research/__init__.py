"""Analyses that the job and its verdict do not need."""
