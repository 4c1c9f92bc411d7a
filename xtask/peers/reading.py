"""Reading a delimited file."""

from functools import partial

from timing import Timing, best_time, main


def with_pandas(_: list[str]) -> Timing:
    """Time the faster of its own parser and the one that it borrows from Arrow."""
    import pandas

    total = pandas.read_csv("table.csv")["y"].sum()
    seconds, engine = min(
        (best_time(partial(pandas.read_csv, "table.csv", engine=engine)), engine)
        for engine in ("c", "pyarrow")
    )
    return Timing("pandas", seconds, f"Σy = {total:.0f}; `read_csv`, engine `{engine}`")


def with_polars(_: list[str]) -> Timing:
    """Time the faster of its eager and streaming readers. The category stays text."""
    import polars

    total = polars.read_csv("table.csv")["y"].sum()
    eager = best_time(lambda: polars.read_csv("table.csv"))
    streaming = best_time(lambda: polars.scan_csv("table.csv").collect(engine="streaming"))
    seconds, reader = min((eager, "read_csv"), (streaming, "scan_csv"))
    return Timing("polars", seconds, f"Σy = {total:.0f}; `{reader}`")


def with_pyarrow(_: list[str]) -> Timing:
    """Time its threaded reader. The category stays text."""
    from pyarrow import csv

    total = csv.read_csv("table.csv")["y"].to_numpy().sum()
    seconds = best_time(lambda: csv.read_csv("table.csv"))
    return Timing("pyarrow", seconds, f"Σy = {total:.0f}; `csv.read_csv`")


if __name__ == "__main__":
    main({"pandas": with_pandas, "polars": with_polars, "pyarrow": with_pyarrow})
