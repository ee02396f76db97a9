"""HTML reports. They format results and compute nothing."""
