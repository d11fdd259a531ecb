"""Lets scikit-learn clone and search over the dataclasses that the `features` argument takes."""

import dataclasses
from typing import Any, Self


@dataclasses.dataclass
class Parameters:
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> Self:
        self.__dict__.update(vars(dataclasses.replace(self, **params)))
        return self
