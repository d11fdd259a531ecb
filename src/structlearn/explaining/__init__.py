"""What a model has learnt, and why it scores an output as it does, for any structure."""
