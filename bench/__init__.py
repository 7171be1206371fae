"""Measures Fleet's time and memory, beside Polars and DuckDB at the same job."""
