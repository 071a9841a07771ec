"""The consumer-resource model: its solution, its fit and its null test."""
