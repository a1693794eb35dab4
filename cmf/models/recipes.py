"""Every constant that changes a model's result. A run records its recipe, and is reused only while that is current."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from cmf.matrices.recipes import Counting, Weighting


@dataclass(frozen=True)
class Recipe:
    revision: int = 1  # raise it when the code changes a result and no constant does

    def as_record(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self)))


@dataclass(frozen=True)
class VectorRecipe(Recipe):
    """What every model with vectors needs to place new rows; see placement.py."""

    weighting: Weighting = field(default_factory=Weighting)
    placement_ridge: float = 0.05  # as a share of the mean eigenvalue


@dataclass(frozen=True)
class EncoderRecipe:
    most_tokens: int = 128  # of a text
    revision: int = 2


@dataclass(frozen=True)
class CmfRecipe(VectorRecipe):
    revision: int = 19
    # Step 1
    weighting: Weighting = field(default=Weighting(idf_power=1.75, few_entities=3, many_bits=70))
    counting: Counting = field(default=Counting(min_count=2))
    clear_agreement: float = 0.05  # A field with this much is trusted by half. Vectors earn their full weight by it.
    # A field counts by its richness to this power: as its own witness, and in the overlap if others foretell it.
    richness_power: float = 3
    # Step 3
    large_island: float = 0.1  # as a share of the entities
    # Step 4
    rounds: int = 2
    pull: float = 1.25  # Each kind of field pulls this hard, as landmarks do. Links have half of it each way.
    few_cells: int = 100  # an entity with more needs less help
    # Step 5
    encoding: EncoderRecipe = field(default_factory=EncoderRecipe)
    encoder_weight: float = 1.75  # It has this weight where it reads all that the corpus has. Other vectors have 1.
    spelling_margin: float = 2  # For its full weight, it must do this many times as well as on enciphered texts.
    # Step 6
    word_evening_power: float = 0.5  # Each direction of the words is divided by its singular value ** this.
    # Step 7
    overlap: float = 4  # The exact overlap counts this much beside the cosine's 1.
    bond: float = 0.15  # Two entities that link each other gain this share of what their score lacks of 1.


@dataclass(frozen=True)
class EncoderModelRecipe(VectorRecipe):
    revision: int = 2
    encoding: EncoderRecipe = field(default_factory=EncoderRecipe)


@dataclass(frozen=True)
class LsaRecipe(VectorRecipe):
    revision: int = 2
    weighting: Weighting = field(default=Weighting(idf_power=1))


@dataclass(frozen=True)
class PaperRecipe(VectorRecipe):
    counting: Counting = field(default_factory=Counting)
    word_share: float = 0.16  # of all cells, which the words had in the paper
    start_scale: float = 0.01  # standard deviation of the first values
    turn: int = 16  # cells that a row takes in a turn. Longer is faster, but at 32 the loss is 2% above a shuffle's.


@dataclass(frozen=True)
class SkipGramRecipe(VectorRecipe):
    revision: int = 2
    tokens_to_see: int = 50_000_000
    min_epochs: int = 5
    max_epochs: int = 50
    min_count: int = 5  # for words; an entity's token is never dropped
    small_text: int = 10_000  # tokens, up to which no word is dropped
    frequent_uses: int = 100  # tokens seen more often are thinned out

    def epochs_for(self, tokens: int) -> int:
        return min(max(-(-self.tokens_to_see // max(tokens, 1)), self.min_epochs), self.max_epochs)

    def subsample_for(self, tokens: int) -> float:
        """Within the range that word2vec's authors advise."""
        return min(max(self.frequent_uses / max(tokens, 1), 1e-5), 1e-3)


@dataclass(frozen=True)
class DeepWalkRecipe(VectorRecipe):
    revision: int = 2
    walks_per_round: int = 2  # from each vertex, before the next round over all of them in a new order
