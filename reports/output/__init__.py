"""Tables, charts and sheets, as text, HTML and files."""
