"""Telling managers what needs them, by e-mail or chat, and sending invitations."""
