from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
"""The studies and sample files, which are other people's work and stay out of the project."""
