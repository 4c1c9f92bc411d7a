"""Check that one table gives the same predictions as CSV, as a workbook and as Parquet.

The files are written by the programs that people use. Usage: python formats.py PATH_TO_SGD
"""

import struct
import subprocess
import sys
import tempfile
import zipfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

SGD = Path(sys.argv[1]).resolve()
ROWS = 400
FAMILIES = ["linear", "boost --trees 20", "net --layers 8 --epochs 3"]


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


def frame() -> pd.DataFrame:
    """Return a table with a column of each type, and missing cells."""
    rng = np.random.default_rng(0)
    hours = pd.to_timedelta(rng.integers(0, 20_000, ROWS), unit="h")
    table = pd.DataFrame(
        {
            "size": rng.normal(size=ROWS).round(4),
            "rooms": pd.array(rng.integers(1, 9, ROWS), dtype="Int64"),
            "place": pd.Categorical(rng.choice(["north", "south", "São João"], ROWS)),
            "zip": rng.choice(["01001", "02134", "90210"], ROWS),
            "lift": rng.random(ROWS) < 0.5,
            "sold": pd.Timestamp("2020-01-01") + hours,
            "built": (pd.Timestamp("1990-01-01") + 6 * hours).date,
        }
    )
    table["y"] = (table["size"] + table["lift"] + table["sold"].dt.hour / 9).round(3)
    for step, column in enumerate(["size", "rooms", "place", "sold"], 11):
        table.loc[::step, column] = None
    return table


def write_all(table: pd.DataFrame) -> list[str]:
    """Save the table in every way, and return the files' names."""
    table.to_csv("t.csv", index=False)
    table.to_excel("openpyxl.xlsx", index=False, engine="openpyxl")
    with pd.ExcelWriter("laid-out.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"Read me": ["Sales of flats"]}).to_excel(
            book, sheet_name="About", index=False
        )
        table.to_excel(book, sheet_name="Sales", index=False, startrow=2, startcol=1)
        book.sheets["Sales"].write(0, 1, "Flats sold")
    codecs = ["snappy", "zstd", "gzip", "lz4", "brotli"]
    for codec in codecs:
        table.to_parquet(f"{codec}.parquet", compression=codec, row_group_size=150)
    pl.from_pandas(table).write_parquet("polars.parquet")
    spark = pa.Table.from_pandas(table.astype({"size": "float32"}))
    pq.write_table(spark, "spark.parquet", use_deprecated_int96_timestamps=True)
    return [
        "openpyxl.xlsx",
        "laid-out.xlsx",
        *(f"{name}.parquet" for name in [*codecs, "polars", "spark"]),
    ]


def check_predictions(files: list[str]) -> None:
    """Whichever file a model learns from or predicts, the numbers are those of the CSV."""
    for family in FAMILIES:
        sgd(f"train {family} t.csv --target y --out plain")
        expected = sgd("predict plain t.csv --keep zip")
        assert len(expected.splitlines()) == ROWS + 1
        for file in files:
            assert sgd(f"predict plain {file} --keep zip") == expected, (family, file)
            sgd(f"train {family} {file} --target y --out other")
            assert sgd("predict other t.csv --keep zip") == expected, (family, file)


def check_types() -> None:
    """What only these formats can say is heeded."""
    grades = pd.DataFrame({"grade": pd.Categorical([0, 10, 20] * 4), "y": range(12)})
    grades.assign(tags=[[1, 2]] * 12).to_parquet("grades.parquet")
    assert "grade=20" in sgd("train linear grades.parquet --target y")

    book = openpyxl.Workbook()
    for row in [["group", "y"], ["a", 1], [None, 3], ["b", 7], [None, 9]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("A4:A5")
    book.save("merged.xlsx")
    sgd("train linear merged.xlsx --target y --out means")
    predicted = sgd("predict means merged.xlsx").split()[1:]
    np.testing.assert_allclose(np.array(predicted, float), [2, 2, 8, 8])

    book.active["B3"] = "=B2+2"
    book.save("formula.xlsx")
    refused("train linear formula.xlsx --target y", "line 3", "never calculated")


def check_refusals() -> None:
    """Damaged and oversized files are errors."""
    refused("inspect laid-out.xlsx --sheet Costs", "--sheet", '"Sales"')
    for name in ["openpyxl.xlsx", "snappy.parquet"]:
        whole = Path(name).read_bytes()
        Path("cut").write_bytes(whole[: len(whole) // 2])
        refused("inspect cut", "cut: ")

    plain = {"compression": None, "use_dictionary": False, "write_statistics": False}
    pq.write_table(pa.table({"x": [1.5, 2.5]}), "summed", write_page_checksum=True, **plain)
    whole = Path("summed").read_bytes()
    Path("summed").write_bytes(whole.replace(struct.pack("<d", 2.5), struct.pack("<d", 3.5)))
    refused("inspect summed", "checksum")

    size = struct.pack("<I", write_bomb("bomb.xlsx"))
    refused("inspect bomb.xlsx", "limit")
    understated = Path("bomb.xlsx").read_bytes().replace(size, struct.pack("<I", 1000))
    Path("bomb.xlsx").write_bytes(understated)
    refused("inspect bomb.xlsx", "no whole Excel workbook")


def write_bomb(name: str) -> int:
    """Write a workbook whose texts unpack to over a gibibyte, and return their size."""
    with (
        zipfile.ZipFile("laid-out.xlsx") as source,
        zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
    ):
        texts = "xl/sharedStrings.xml"
        for member in set(source.namelist()) - {texts}:
            bomb.writestr(member, source.read(member))
        with bomb.open(texts, "w") as file:
            file.write(b"<sst><si><t>")
            file.writelines(b"a" * 2**20 for _ in range(1100))
            file.write(b"</t></si></sst>")
        return bomb.getinfo(texts).file_size


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        written = write_all(frame())
        check_predictions(written)
        check_types()
        check_refusals()
        print(f"{len(written)} workbooks and Parquet files agree with the CSV")
