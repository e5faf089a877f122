"""Repairs for thinc 6.12 to 7.4 and spaCy 2."""
