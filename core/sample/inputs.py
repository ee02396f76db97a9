"""What the user gives to describe a labelled sample. The fields are the design parameters in lower case."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..formats.table import Table
from .legend import Legend

if TYPE_CHECKING:
    from ..raster.source import Raster

# The names tried for a column that the user did not choose.
_USUAL_NAMES = {
    "reference": ("reference", "ref"),
    "map": ("map",),
    "stratum": ("stratum", "strata"),
    "weight": ("weight",),
    "cluster": ("cluster",),
    "cluster_size": ("cluster_px", "cluster_units"),
    "count": (),
    "region": (),
}


@dataclass(frozen=True, eq=False)
class DesignInputs:
    sample: Table
    map: Raster | None = None
    area_method: str = "ground"
    strata: Table | None = None
    area_field: str | None = None
    area_unit: str = "auto"
    pixel_size: float | None = None
    strata_map: Raster | None = None
    regions: Table | None = None
    legend: Legend = field(default_factory=Legend)
    reference_field: str | None = None
    map_field: str | None = None
    stratum_field: str | None = None
    weight_field: str | None = None
    cluster_field: str | None = None
    cluster_size_field: str | None = None
    count_field: str | None = None
    region_field: str | None = None
    design: str = "auto"
    selection: str = "pixel"
    partial: bool = False

    def is_chosen(self, role: str) -> bool:
        """Whether the user named a column for this role, other than the default one."""
        chosen = getattr(self, f"{role}_field")
        return bool(chosen) and chosen.casefold() not in _USUAL_NAMES[role][:1]

    def column(self, role: str) -> str | None:
        """The sample's column for a role. One that the user chose must be there."""
        if self.is_chosen(role):
            return self.sample.require(getattr(self, f"{role}_field"), f"{role.upper()}_FIELD")
        found = self.sample.find(*_USUAL_NAMES[role])
        is_blank = found and role != "reference" and all(cell in (None, "") for cell in self.sample.columns[found])
        return None if is_blank else found

    def required_column(self, role: str) -> str:
        return self.column(role) or self.sample.require(role, f"{role.upper()}_FIELD")
