"""Sample sizes and random selection."""
