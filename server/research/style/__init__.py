"""Post-editese, and the readers' survey."""
