"""What only the deployed stack can show: roles, events, executions, Glue."""
