"""The checks of a translation. Editors, returned files, the list before delivery and the reports all ask here."""
