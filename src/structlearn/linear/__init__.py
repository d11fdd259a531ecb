"""The linear map from weights to part scores, and its transpose."""
