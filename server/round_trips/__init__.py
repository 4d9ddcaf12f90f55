"""Files out to other CAT tools and back."""
