"""Acts on Fleet as a customer and an operator do, on either backend."""
