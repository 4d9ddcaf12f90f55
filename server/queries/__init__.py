"""The manager's side of translators' queries and suggested terms."""
