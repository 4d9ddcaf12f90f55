"""Job files and the memory, in and out."""
