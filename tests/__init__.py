"""End-to-end tests, which drive the `fleet` binary and the deployed stack from outside."""
