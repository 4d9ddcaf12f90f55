"""A project's shortlist: its trial's engines ranked against a memory, in the background."""
