"""What MAP and STRATA_MAP say of a sample's points and of the sizes of its strata."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..formats.coordinates import has_positions
from ..labels import Label, distinct
from ..progress import Progress
from .inputs import DesignInputs
from .plan import Plan, mostly_equal
from .stored import StoredDesign
from .strata import Strata, strata_of

if TYPE_CHECKING:
    from ..raster.lookup import Lookup
    from ..raster.mean import MapMean
    from ..raster.source import Raster

_PER_ROW = ("on_data", "map_values", "classes", "strata", "pixel_hectares")


@dataclass(eq=False)
class RasterFacts:
    on_data: np.ndarray
    gives_map: bool = False  # MAP, and not a column, holds what is assessed
    map_values: list[Any] | None = None
    classes: list[Label | None] | None = None  # of a class MAP
    strata: list[Label | None] | None = None  # of STRATA_MAP
    pixel_hectares: np.ndarray | None = None
    uniform_pixel_hectares: float | None = None
    class_sizes: Strata | None = None
    strata_sizes: Strata | None = None
    mean: MapMean | None = None
    names: dict[Label, str] = field(default_factory=dict)
    differs_from_column: bool = False
    population: tuple[Raster, Lookup] | None = None  # the raster whose area the sample must cover

    @property
    def measured(self) -> bool:
        return bool(self.class_sizes or self.strata_sizes or self.mean)

    def take(self, rows: np.ndarray) -> RasterFacts:
        kept: dict[str, Any] = {}
        for name in _PER_ROW:
            if (values := getattr(self, name)) is not None:
                kept[name] = values[rows] if isinstance(values, np.ndarray) else list(compress(values, rows))
        return replace(self, **kept)

    def check_coverage(self, plan: Plan, draws: int) -> None:
        if self.population is None:
            return
        from .coverage import check_coverage

        sizes = self.strata_sizes or self.class_sizes
        pixels: Any
        if sizes is not None and sizes.units is not None:
            pixels = sizes.by_label(sizes.units) if plan.kind == "stratified" else int(sizes.units.sum())
        else:
            assert self.mean is not None and self.pixel_hectares is not None
            pixels = int(self.mean.hectares / self.pixel_hectares.mean())
        check_coverage(*self.population, pixels, draws)


def read_rasters(inputs: DesignInputs, kind: str, stored: StoredDesign | None, progress: Progress) -> RasterFacts:
    facts = RasterFacts(np.ones(len(inputs.sample), bool))
    both = inputs.map is not None and inputs.strata_map is not None
    if inputs.map is not None:
        _read_map(facts, inputs, inputs.map, kind, stored, progress.part(0, 0.5 if both else 1))
    if inputs.strata_map is not None:
        _read_strata_map(facts, inputs, inputs.strata_map, stored, progress.part(0.5 if both else 0, 1))
    if inputs.strata is not None:
        facts.population = None  # the table's areas, not the raster's, are the population
    return facts


def _read_map(
    facts: RasterFacts, inputs: DesignInputs, raster: Raster, kind: str, stored: StoredDesign | None, progress: Progress
) -> None:
    from ..raster.census import take_census
    from ..raster.legend import class_styles
    from ..raster.mean import map_mean

    table, column = inputs.sample, inputs.column("map")
    is_class_map = kind == "classes" or (kind == "shares" and raster.dtype.kind in "iu")
    if has_positions(table) or not column:
        found = _located(facts, inputs, raster, stored, progress.part(0, 0.3))
        facts.gives_map = not inputs.is_chosen("map")
        facts.map_values = found.classes(raster) if is_class_map else found.numbers().tolist()
        facts.classes = facts.map_values if is_class_map else None
    if not is_class_map:
        facts.mean = map_mean(raster, inputs.area_method, progress=progress.part(0.3, 1))
        return
    if facts.classes and column and facts.gives_map:
        written = table.labels(column)
        are_codes = all(isinstance(label, int) for label in distinct(written))
        facts.differs_from_column = are_codes and not mostly_equal(written, facts.classes)
        has_strata = stored or inputs.column("stratum") or inputs.strata_map or inputs.column("weight")
        if facts.differs_from_column and not has_strata and inputs.design in ("auto", "stratified"):
            raise InputError(
                f"Column '{column}' of {table.name} often differs from {raster.name} under the points, so the "
                "sample seems to come from another map, or to be shifted. Check its CRS. If it was stratified "
                "on another map, give that one as STRATA_MAP."
            )
    if not (stored and facts.classes == table.labels("stratum") and stored.design == "stratified"):
        facts.class_sizes = strata_of(take_census(raster, inputs.area_method, progress=progress.part(0.3, 1)))
    codes: Any = facts.class_sizes.labels if facts.class_sizes else distinct(facts.classes or ())
    facts.names = {code: style.name for code, style in class_styles(raster, codes).items() if style.name}


def _read_strata_map(
    facts: RasterFacts, inputs: DesignInputs, raster: Raster, stored: StoredDesign | None, progress: Progress
) -> None:
    from ..raster.census import take_census

    table, column = inputs.sample, inputs.column("stratum")
    if has_positions(table) or not column:
        strata: Any = _located(facts, inputs, raster, stored, progress.part(0, 0.3)).classes(raster)
        written = table.labels(column) if column else []
        if all(isinstance(label, int) for label in distinct(written)) and not mostly_equal(written, strata):
            raise InputError(
                f"Column '{column}' of {table.name} often differs from {raster.name} under the points. "
                "Give the raster that the sample was drawn from as STRATA_MAP, and check both CRSs."
            )
        facts.strata = strata
    facts.strata_sizes = strata_of(take_census(raster, inputs.area_method, progress=progress.part(0.3, 1)))


def _located(
    facts: RasterFacts, inputs: DesignInputs, raster: Raster, stored: StoredDesign | None, progress: Progress
) -> Lookup:
    """Look the points up. The raster that is read last is the one that the sample was drawn from."""
    from ..raster.area import pixel_areas
    from ..raster.lookup import look_up

    table = inputs.sample
    found = look_up(raster, table, progress)
    if not found.valid.all() and not inputs.partial:
        remedy = "For a part of the sampled area, use regions. " if stored else "Check the CRS, EXCLUDE and BOUNDARY. "
        raise InputError(
            f"{np.count_nonzero(~found.valid):,} of {len(table):,} points lie outside {raster.name} or on its "
            f"nodata ({table.rows_named(~found.valid)} of {table.name}). {remedy}To leave them out, set PARTIAL."
        )
    facts.on_data = facts.on_data & found.valid
    if not stored:
        areas = pixel_areas(raster.grid, inputs.area_method, raster.name)
        rows, cols = found.rows.clip(0, raster.grid.height - 1), found.cols.clip(0, raster.grid.width - 1)
        facts.pixel_hectares, facts.population = areas.at(rows, cols), (raster, found)
        if np.ptp(areas.hectares) < 0.01 * areas.hectares.mean():
            facts.uniform_pixel_hectares = float(areas.hectares.mean())
    return found
