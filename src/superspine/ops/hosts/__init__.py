"""Screening GPU hosts by their saved output."""
