"""Alembic migrations, run whenever the store is opened."""
