"""Rasters read in windows: class counts, ground area, pixel look-up and writing. Needs GDAL."""
