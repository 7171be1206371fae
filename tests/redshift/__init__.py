"""A stand-in for the Redshift Data API that runs each statement on DuckDB. For tests only.

It keeps the rules that Redshift's guides state and that a loader can trip over. A statement that
it does not model (MERGE, for one) fails, so that nothing passes unchecked. It is not Redshift:
it plans nothing, has no users or grants, and does not check who polls a statement.
"""
