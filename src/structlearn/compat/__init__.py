"""The interfaces of other libraries, over this one. See docs/migration.md."""
