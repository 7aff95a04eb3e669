import pytest

import analysis
from tests.helpers import FACTORIAL


@pytest.fixture(scope="session")
def study():
    """Synthetic and unbalanced: training × pay between 39 people, and phase × clock within them."""
    return analysis.load(FACTORIAL / "moves.csv", people=FACTORIAL / "people.csv")
