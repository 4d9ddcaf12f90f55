"""Jobs that travel in archives: Trados packages, memoQ's `.mqxlz` and plain zip files."""
