"""Binds the linear map, a structure, a loss and a penalty, and sums over examples in threads."""
