"""The model file, and running its network."""
