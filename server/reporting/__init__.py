"""The manager's report, kept and scheduled."""
