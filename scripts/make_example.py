"""Writes the synthetic data of a walk-through: make_example.py deforestation_area FOLDER."""

import importlib
import pathlib
import sys

import headless  # noqa: F401
from osgeo import gdal

if __name__ == "__main__":
    gdal.UseExceptions()
    _, name, folder = sys.argv
    pathlib.Path(folder).mkdir(parents=True, exist_ok=True)
    importlib.import_module(f"examples.{name}").make(pathlib.Path(folder))
