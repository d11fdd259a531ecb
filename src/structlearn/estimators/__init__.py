"""The scikit-learn estimators. Here the names of losses and solvers become pieces."""
