"""The console and the customer's API, as `fleet serve` serves them."""
