"""What users write, read into frozen, typed models."""
