"""Creating, configuring and deleting a project, and the home page."""
