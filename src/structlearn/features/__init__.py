"""Ways to turn tokens into features, for the `features` argument of the estimators."""

from structlearn.features.kernel import Kernel
from structlearn.features.templates import Templates

__all__ = ["Kernel", "Templates"]
