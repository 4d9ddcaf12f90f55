"""Creating, configuring, continuing, ending and deleting a project."""
