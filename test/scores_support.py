"""What the tests of folds, thresholds and validation share."""

from support import write_csv


def write_table(path, **columns):
    return write_csv(path, [dict(zip(columns, cells)) for cells in zip(*columns.values())])
