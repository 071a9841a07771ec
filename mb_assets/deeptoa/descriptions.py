"""doc2vec vectors of InterPro descriptions."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

N_DIMENSIONS = 10
_EPOCHS = 20
# gensim's 0.025 suits long texts; a few words a pass would leave the vectors near their start.
_LEARNING_RATE = 0.2
_WORD = re.compile(r"\w+")


def embed_descriptions(
    descriptions: Sequence[str], *, random_state: int = 0
) -> NDArray[np.float32]:
    """Train doc2vec (Le and Mikolov 2014) on the descriptions, as in section 2.4.1 of the paper.

    The model is the distributed bag of words, which suits texts of a few words. A blank
    description keeps the small random vector that it starts with.

    Returns
    -------
    float32 array of shape (n_descriptions, 10)
    """
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument  # It takes seconds to load.

    documents = [
        TaggedDocument(_WORD.findall(text.casefold()) or [""], [number])
        for number, text in enumerate(descriptions)
    ]
    # Several workers would race, and subsampling would empty the shortest descriptions.
    model = Doc2Vec(
        documents,
        dm=0,
        vector_size=N_DIMENSIONS,
        epochs=_EPOCHS,
        alpha=_LEARNING_RATE,
        min_count=1,
        sample=0,
        workers=1,
        seed=random_state,
    )
    return model.dv.vectors
