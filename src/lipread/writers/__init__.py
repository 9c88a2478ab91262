"""Transcripts as text, JSON, subtitles, TextGrids, captioned video and plots."""
