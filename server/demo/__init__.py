"""A sample programme: model-written texts, real engines' recorded outputs, and simulated translators."""
