"""`encoder` runs a pretrained text encoder alone, on each entity's name and summary."""

import numpy as np

from cmf.errors import CmfError
from cmf.models import vectors
from cmf.models.cmf.subspace import leading
from cmf.models.encoder.encoding import Encoding
from cmf.models.fitting import Fitting
from cmf.models.recipes import EncoderModelRecipe
from cmf.models.settings import EncoderSettings
from cmf.storage.blocks import spans


def fit(fitting: Fitting[EncoderSettings, EncoderModelRecipe]) -> None:
    Encoding(fitting, fitting.settings.encoder_model, fitting.recipe.encoding).store()
    rows = fitting.relations[0].vectors()
    if not rows.any():
        raise CmfError("The encoder has nothing to read: no entity has a text, or a name with a letter in it.")
    axes = np.eye(rows.shape[1], dtype=np.float32)
    if fitting.settings.dimensions < len(axes):
        gram = sum(
            (block.T @ block for block in (rows[span].astype(np.float64) for span in spans(len(rows)))), 0 * axes
        )
        axes = leading(gram)[1][:, : fitting.settings.dimensions].astype(np.float32)
    vectors.store(fitting, np.concatenate([rows[span].astype(np.float32) @ axes for span in spans(len(rows))]))
