"""Phonemes, pronunciations, grammars and language models."""
