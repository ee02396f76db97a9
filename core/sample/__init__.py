"""The sample and strata tables that pass between algorithms, and the design that they imply."""
