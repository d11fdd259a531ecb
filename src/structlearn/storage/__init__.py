"""Model files, checkpoints, and CRFsuite's models."""
