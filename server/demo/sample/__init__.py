"""The demo's jobs: model-written texts and translations, and real engines' outputs, in a folder for each language."""
