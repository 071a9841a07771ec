"""DeepToA: from a taxonomic or InterPro profile to a biome (Zeng, Gautam and Huson 2022).

Training needs torch. A stored model of the default architecture predicts without it.
"""
