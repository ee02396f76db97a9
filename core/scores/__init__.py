"""Validation of models: curves, threshold rules, ensembles, and metrics by fold."""
