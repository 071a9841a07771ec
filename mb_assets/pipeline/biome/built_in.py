"""The biome dataset that comes with the product."""

from mb_assets.pipeline.biome.dataset import BiomeDataset
from mb_assets.pipeline.deeptoa.settings import DeepToASettings
from mb_assets.sources.simulated import BiomesSource

SIMULATED_BIOMES = BiomeDataset(
    name="simulated-biomes",
    description="Simulated: taxa and InterPro entries of four biomes, with planted markers.",
    source=BiomesSource(),
    deeptoa=DeepToASettings(n_clusters=64),
)
