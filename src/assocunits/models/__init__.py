"""Whole models: several correlated terms, competing risks and trajectories."""
