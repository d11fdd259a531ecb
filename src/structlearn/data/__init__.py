"""Inputs, outputs and documents as users give them, checked. Nothing here needs Numba."""
