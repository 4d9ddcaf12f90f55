"""The stored race."""
