"""What every feature is built on: settings, access, actions, pages and scheduling."""
