"""Reading a delimited file."""

from timing import Timing, best_time, main


def with_pandas(_: list[str]) -> Timing:
    """Time the default reader, which uses every core it may, on a cached file."""
    import pandas

    total = pandas.read_csv("table.csv")["y"].sum()
    seconds = best_time(lambda: pandas.read_csv("table.csv"))
    return Timing("pandas", seconds, f"Σy = {total:.0f}; `read_csv`")


if __name__ == "__main__":
    main({"pandas": with_pandas})
