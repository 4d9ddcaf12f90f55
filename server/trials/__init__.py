"""Joining, naming, leaving and ending a trial, its page, and the portfolio."""
