"""Decoding video, following faces and cutting out mouths."""
