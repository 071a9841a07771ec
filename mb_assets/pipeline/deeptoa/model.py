"""The `deeptoa_model` asset, and what every step that trains is given."""

from mb_assets.deeptoa.design import Design
from mb_assets.deeptoa.fitting import fit_model
from mb_assets.deeptoa.model_file import save_model
from mb_assets.deeptoa.profiles import Examples, Profiles, positions
from mb_assets.devices import resolve_device
from mb_assets.errors import InputError
from mb_assets.pipeline.biome.corpus import Corpus, class_sizes, stored_corpus
from mb_assets.pipeline.biome.dataset import BiomeDataset
from mb_assets.pipeline.deeptoa.embeddings import stored_clusters, stored_description_vectors
from mb_assets.pipeline.deeptoa.steps import MODEL_FILE
from mb_assets.pipeline.step import Context, Output


def examples_of(corpus: Corpus) -> Examples:
    if corpus.samples["label"].n_unique() < 2:
        raise InputError(
            "A classifier needs two or more classes. The corpus has: "
            f"{class_sizes(corpus.samples)}. Add studies of another class, or see "
            "`biome_left_out` for the runs that were left out."
        )
    profiles = Profiles.from_tables(corpus.taxa, corpus.interpro)
    rows = corpus.samples[positions(profiles.samples, corpus.samples["sample"].to_list())]
    return Examples(profiles, *rows["label", "unit"].to_numpy().astype(str).T)


def design_of(context: Context[BiomeDataset]) -> Design:
    return Design(
        **context.dataset.deeptoa.model_dump(exclude={"ablation_protocols"}),
        device=str(resolve_device(context.device)),
        clusters=stored_clusters(context),
        description_vectors=stored_description_vectors(context),
    )


def compute(context: Context[BiomeDataset]) -> Output:
    design = design_of(context)
    model = fit_model(examples_of(stored_corpus(context)), design)
    parameters = {"architecture": design.architecture, "random_state": design.seed}
    parameters |= context.dataset.deeptoa.model_dump(include={"epochs", "n_clusters"})
    save_model(model, context.folder / MODEL_FILE, {"parameters": parameters})
    return Output(
        summary={
            "architecture": design.architecture,
            "classes": len(model.classes),
            "profiles": ", ".join(model.branches),
        },
        seed=design.seed,
        device=design.device,
    )
