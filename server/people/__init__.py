"""Invitations, accounts and a person's own data."""
