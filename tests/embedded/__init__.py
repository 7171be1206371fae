"""What only the embedded backend can show: real processes, one folder."""
