"""The interfaces of other libraries, over this one. See docs/migration.md."""

from structlearn.compat._aliases import install

__all__ = ["install"]
