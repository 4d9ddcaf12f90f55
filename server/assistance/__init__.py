"""The glossary, the aids and the study of them."""
