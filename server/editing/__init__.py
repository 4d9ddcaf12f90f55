"""The translator's protocol, and the blind draw."""
