"""Reading 20 columns of a survey of 60,000 rows and 700 columns, beside each format's library.

python benchmarks/read_speed.py    (needs Rscript, with haven and arrow)
"""

import subprocess
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import pyreadstat
import rdata
from pyarrow import feather

from mrp_warehouse.readers import arrow_files
from mrp_warehouse.readers.metadata import TableMetadata
from mrp_warehouse.readers.tables import inspect_table, read_columns

WRITE = """
codes <- c(Yes = 1, No = 2, Unsure = 3)
plain <- as.data.frame(matrix(sample(c(1, 2, 3, NA), 60000 * 700, TRUE), 60000))
plain[1:5] <- lapply(plain[1:5], function(x) names(codes)[x])
survey <- plain
survey[-(1:5)] <- lapply(plain[-(1:5)], haven::labelled, codes)
saveRDS(survey, "s.rds", compress = FALSE)
save(survey, file = "s.RData", compression_level = 1)
arrow::write_feather(survey, "s.feather")
haven::write_xpt(plain, "s.xpt")
suppressWarnings(haven::write_sas(plain, "s.sas7bdat"))
"""
NAMES = [f"V{number}" for number in range(1, 21)]
LIBRARIES: dict[str, Callable[[Path], object]] = {
    "s.rds": rdata.read_rds,
    "s.RData": rdata.read_rda,
    "s.xpt": lambda path: pyreadstat.read_xport(path, usecols=NAMES),
    "s.sas7bdat": lambda path: pyreadstat.read_sas7bdat(path, usecols=NAMES),
    "s.feather": lambda path: feather.read_feather(path, columns=NAMES),
}


def ours(path: Path) -> object:
    arrow_files.load_value_labels(layout := inspect_table(TableMetadata(path=path), NAMES), NAMES)
    return read_columns(layout, NAMES)


def seconds(read: Callable[[Path], object], path: Path) -> float:
    times = []
    for _ in range(2):
        start = perf_counter()
        read(path)
        times.append(perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as folder:
        subprocess.run(["Rscript", "-"], input=WRITE, text=True, cwd=folder, check=True)
        for name, library in LIBRARIES.items():
            own, theirs = (seconds(read, Path(folder, name)) for read in (ours, library))
            print(f"{name}: {own:.2f} s, {own / theirs:.2f} times the library's {theirs:.2f} s")
