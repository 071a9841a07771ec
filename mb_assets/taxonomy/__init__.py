"""The taxonomic tree, its embedding and its clusters."""
