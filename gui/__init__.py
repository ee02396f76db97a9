"""The labelling panel. Only plugin.py imports it, when the panel is opened."""
