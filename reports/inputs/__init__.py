"""Observations from tables and CAT files, and the frame that holds them."""
