"""Check that a workbook's cells mean what they show, and that its table is found.

The files are written by the programs that people use. Usage: python workbooks.py PATH_TO_SGD
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import chdir
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

SGD = Path(sys.argv[1]).resolve()
LINEAR = "train linear t.xlsx --target y"
LINE = [["x", "y"], *([i * 7 % 11, 3 + 2 * (i * 7 % 11)] for i in range(40))]


def run(words: str) -> subprocess.CompletedProcess[str]:
    """Run the command."""
    return subprocess.run([SGD, *words.split()], check=False, capture_output=True, text=True)


def sgd(words: str) -> str:
    """Return what a command that must succeed prints."""
    done = run(words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refused(words: str, *phrases: str) -> None:
    """Check that a command fails with a plain error."""
    done = run(words)
    assert done.returncode == 1 and "panic" not in done.stderr, done.stderr
    assert all(phrase in done.stderr for phrase in phrases), done.stderr


def fitted(words: str) -> Any:
    """Return the JSON of a run."""
    return json.loads(sgd(f"{words} --json"))


def estimates(words: str) -> list[float]:
    """Return a linear model's coefficients."""
    return [term["estimate"] for term in fitted(words)["coefficients"]]


def predicted(words: str) -> list[float]:
    """Return the predictions of a model of numbers."""
    return [float(line) for line in sgd(f"predict {words}").split()[1:]]


def sheet_of(rows: Iterable[Sequence[Any]], first_format: str | None = None) -> Any:
    """Return a new workbook's sheet, with a number format for its first column."""
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    for cell in sheet["A"] if first_format else []:
        cell.number_format = first_format
    return sheet


def save(sheet: Any) -> None:
    """Save a sheet's workbook as t.xlsx."""
    sheet.parent.save("t.xlsx")


def shown(cells: Sequence[Any], number_format: str | None = None, **book: Any) -> list[str]:
    """Return some cells as the command reads them."""
    sheet = sheet_of([["cell", "x"], *([cell, 1] for cell in cells)], number_format)
    for name, value in book.items():
        setattr(sheet.parent, name, value)
    save(sheet)
    lines = sgd("predict line t.xlsx --keep cell").splitlines()[1:]
    return [line.rpartition(",")[0].lstrip("'") for line in lines]


def check_number_formats() -> None:
    """A format tells a code, a share and a duration from a number."""
    assert shown([501, 10001], "00000") == ["00501", "10001"]
    assert shown([5011234], "00000\\-0000") == ["00501-1234"]
    assert shown([0.125], "0.0%") == ["12.5%"]
    for measure in ["0.00", '00" kg"', '0" %"', "#,##0;[Red]-#,##0", "0.00E+00"]:
        assert shown([5], measure) == ["5"], measure
    assert shown([1.5], "[h]:mm:ss") == ["1 days 12:00:00"]
    assert shown([90 / 86400], "mm:ss") == ["0 days 00:01:30"]
    assert shown([0.25], "h:mm") == ["06:00:00"]
    assert shown([0.25, 1.25], "h:mm") == ["0 days 06:00:00", "1 days 06:00:00"]

    means = {501: 50, 2134: 10, 10001: 90, 60601: 20, 94105: 60}
    save(sheet_of([["zip", "y"], *list(means.items()) * 8], "00000"))
    sgd(f"{LINEAR} --out zips")
    Path("zips.csv").write_text("zip\n" + "".join(f"{code:05}\n" for code in means))
    np.testing.assert_allclose(predicted("zips zips.csv"), list(means.values()))


def check_digits_as_text() -> None:
    """Digits that are kept as text are labels, unless all the sheet's numbers are kept so."""
    rows = [[str(10 * (i % 3)), [5, 1, 9][i % 3]] for i in range(30)]
    save(sheet_of([["x", "y"], *rows]))
    np.testing.assert_allclose(estimates(LINEAR), [5, -4, 4])
    save(sheet_of([str(cell) for cell in row] for row in LINE))
    np.testing.assert_allclose(estimates(LINEAR), [3, 2])


def check_dates() -> None:
    """Every date is itself, or is an error."""
    days = [date(1850, 3, 1), date(1899, 12, 29), date(1900, 1, 1), date(1900, 2, 28)]
    days += [date(1900, 3, 1), date(1904, 1, 1), date(2020, 2, 29)]
    assert shown(days) == [str(day) for day in days]
    assert shown([-1, 0, 366], "yyyy-mm-dd", epoch=CALENDAR_MAC_1904) == [
        "1903-12-31",
        "1904-01-01",
        "1905-01-01",
    ]
    for moment in [datetime.fromisoformat("2021-03-04 17:05:30"), time(23, 59, 59)]:
        assert shown([moment]) == [str(moment)]
    assert shown([timedelta(hours=30)]) == ["1 days 06:00:00"]
    for serial in [0, 60, 1e9]:
        save(sheet_of([["x", "y"], [serial, 1], [44000, 2]], "yyyy-mm-dd"))
        refused(LINEAR, "A2", "formatted as a date")
    # XlsxWriter counts these from another day than openpyxl does, and says that it is Excel.
    pd.DataFrame({"x": days, "y": range(7)}).to_excel("t.xlsx", index=False, engine="xlsxwriter")
    refused(LINEAR, "A2", "before 1900")


def check_cells_without_values() -> None:
    """They stop a run only if their column is used."""
    rows = [[*row, "ab"[row[0] % 2]] for row in LINE[1:]]
    for cell, cause in [("#REF!", '"#REF!"'), ('=IF(A5>0,"a","b")', "never calculated")]:
        sheet = sheet_of([["x", "y", "grade"], *rows])
        sheet["C5"] = cell
        save(sheet)
        refused("train linear t.xlsx --target grade", "C5", cause)
        refused(LINEAR, "C5", cause)
        np.testing.assert_allclose(estimates(f"{LINEAR} --ignore grade"), [3, 2])
    sheet = sheet_of([*LINE, [1, "#DIV/0!"], [1, "#N/A"]])
    save(sheet)
    refused(LINEAR, "B42", '--missing "#DIV/0!"')
    assert fitted(f"{LINEAR} --missing #DIV/0!")["rows"] == 40


def check_placeholders() -> None:
    """XlsxWriter's 0 is no value, but a value that it was given is, even if that is 0."""

    def write(values: Sequence[int]) -> None:
        with xlsxwriter.Workbook("t.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["half", "x"])
            for row, value in enumerate(values, 1):
                sheet.write_number(row, 0, row - 1)
                sheet.write_formula(row, 1, f"=2*A{row + 1}", None, value)

    write([0, 0, 0])
    refused("predict line t.xlsx", "B2", "recalculate")
    write([0, 2, 4])
    np.testing.assert_allclose(predicted("line t.xlsx"), [3, 7, 11])


def check_clean_workbooks() -> None:
    """What pandas and polars write is read whole, with its missing cells."""
    x = [1.0, np.nan, None, 4.0]
    for engine in ["openpyxl", "xlsxwriter"]:
        pd.DataFrame({"x": x}).to_excel("t.xlsx", index=False, engine=engine)
        expected = predicted("line t.xlsx")
        assert len(expected) == 4 and expected[1] == expected[2]
        np.testing.assert_allclose(expected[::3], [5, 11])
    pl.DataFrame({"x": x}).write_excel("t.xlsx")
    assert predicted("line t.xlsx") == expected


def check_headers() -> None:
    """The sheet and the row that hold the target's name are the table's."""
    preamble = [["Series"], ["Topic", "Wells"], ["Unit", "Barrels"], ["Since", 2010]]
    save(sheet_of(preamble + LINE))
    np.testing.assert_allclose(estimates(LINEAR), [3, 2])

    notes = sheet_of(
        [["column", "meaning"], ["y", "the outcome"], ["x", "the dose"], ["z", "none"]]
    )
    data = notes.parent.create_sheet("Data")
    for row in preamble + LINE:
        data.append(row)
    save(notes)
    np.testing.assert_allclose(estimates(LINEAR), [3, 2])
    assert len(predicted("line t.xlsx")) == 40
    assert "meaning" in sgd("inspect t.xlsx --sheet 1")

    body = [["ns"[i % 2], i * 7 % 11, i % 5, i % 3, i * i % 7] for i in range(40)]
    sheet = sheet_of([["site", "y", None, "cost"], [None, 2022, 2023, 2022, 2023], *body])
    for merge in ["A1:A2", "B1:C1", "D1:E1"]:
        sheet.merge_cells(merge)
    save(sheet)
    refused(LINEAR, "--skip-lines 2")
    assert fitted(f"{LINEAR} --skip-lines 2")["rows"] == 40

    save(sheet_of([*LINE[1:], ["Source: our office"]]))
    refused("train linear t.xlsx --target 2", "--no-header")
    headless = "train linear t.xlsx --target 2 --no-header --skip-lines 1,-1"
    assert fitted(headless)["rows"] == 39


def check_hidden_cells() -> None:
    """They are read, with a warning whose flags leave them out."""
    sheet = sheet_of([["x", "y", "helper"], *([*row, i % 3] for i, row in enumerate(LINE[1:]))])
    sheet.column_dimensions["C"].hidden = True
    for row in range(2, 7):
        sheet.row_dimensions[row].hidden = True
    save(sheet)
    rows, columns = fitted(LINEAR)["warnings"][:2]
    assert "5 hidden row" in rows and "--skip-lines 2-6" in rows, rows
    assert "hidden column" in columns and '--ignore "helper"' in columns, columns
    visible = fitted(f"{LINEAR} --skip-lines 2-6 --ignore helper")
    assert visible["rows"] == 35 and "hidden" not in str(visible["warnings"])


def check_stray_cells() -> None:
    """The empty cells between a table and a far one are not read."""
    for address in ["XFD60000", "XFD1048576", "E3"]:
        sheet = sheet_of(LINE)
        sheet[address] = 1
        save(sheet)
        said = run(LINEAR).stderr
        assert "40 rows and 2 columns" in said and address in said, said
    sheet = sheet_of(LINE)
    sheet["A1048576"] = 1
    save(sheet)
    assert len(predicted("line t.xlsx")) == 41


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        save(sheet_of(LINE))
        sgd(f"{LINEAR} --out line")
        checks = [check for name, check in dict(globals()).items() if name.startswith("check_")]
        for check in checks:
            check()
        print(f"{len(checks)} kinds of workbook are read as they show")
