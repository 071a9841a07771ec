"""SCiFI: groups of taxa, or of genes, whose summed abundances predict a community's function."""
