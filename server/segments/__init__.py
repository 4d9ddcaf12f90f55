"""Events, versions and history."""
