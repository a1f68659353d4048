"""Lints a Parquet data set on a Dask cluster: python lint_parquet.py INPUT OUTPUT.

`lint_table` takes and returns an Arrow table, so it also suits Ray's `map_batches` and Spark's `mapInArrow`.
"""

import sys

import dask.dataframe
import hunkit
import pandas
import pyarrow
from distributed import Client, LocalCluster


def lint_table(table: pyarrow.Table) -> pyarrow.Table:
    # The cluster spreads the work, so each task keeps to one thread.
    reports = hunkit.lint_many(table["patch"].to_pylist(), threads=1, limits={"max_lines_changed": 30})
    verdicts = pyarrow.Table.from_pylist([hunkit.flat(report) for report in reports], hunkit.arrow_schema())
    return verdicts.add_column(0, "id", table["id"])


def lint_frame(rows: pandas.DataFrame) -> pandas.DataFrame:
    return lint_table(pyarrow.Table.from_pandas(rows)).to_pandas()


def main(source: str, target: str) -> None:
    # For more machines, give `Client` your scheduler's address in place of this cluster.
    local = LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None, worker_dashboard_address=None)
    with local, Client(local):
        rows = dask.dataframe.read_parquet(source, columns=["id", "patch"])
        rows.map_partitions(lint_frame).to_parquet(target, write_index=False)


if __name__ == "__main__":
    main(*sys.argv[1:3])
