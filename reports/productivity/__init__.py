"""The main report: speed, edits, the verdict and savings."""
