"""The TMS's snapshot and its edits."""
