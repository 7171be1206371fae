"""Commands for building, trying and operating Fleet."""
