"""Labelled recordings: finding, labelling, caching and scoring them."""
