"""One module for each kind of output. None imports scikit-learn."""
