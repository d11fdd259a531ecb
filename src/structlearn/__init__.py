"""Structured prediction with linear models."""

__version__ = "0.1.0"
