"""One module a change to the tables. Released ones are never edited."""
