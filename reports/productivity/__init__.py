"""The main report: speed, edits, the verdict and savings."""

YEARLY_WORDS = 1_000_000
"""The volume that a summary states money for, unless another is given."""
MAX_YEARLY_WORDS = 10**11
