"""Readers and writers of corpus files and model files."""
