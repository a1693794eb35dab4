"""`imported` stands for another tool's vectors, which are in the run's folder already."""

from cmf.models.fitting import Fitting


def fit(fitting: Fitting) -> None:
    """There is nothing to fit."""
