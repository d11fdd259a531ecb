"""From a task and its data to an objective, and from that to weights."""
