"""Ranks engines against a memory's translations, before anyone is paid to edit them. See docs/shortlist.md."""
