"""Clients, and what their jobs share."""
