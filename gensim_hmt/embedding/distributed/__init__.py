"""Training on several machines, through Ray."""
