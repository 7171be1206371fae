"""What is particular to a warehouse on PostgreSQL."""
