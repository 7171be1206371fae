"""Writes archives and Parquet files in memory."""

import io
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def parquet(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()
