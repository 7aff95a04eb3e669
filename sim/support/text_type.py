"""What differs between pandas 3 and the pandas 2.2 that Google Colab has."""

import numpy as np
import pandas as pd

_VERSION = tuple(int(part) for part in pd.__version__.split(".")[:2])
# Text with NaN for a missing value. Before pandas 3, "str" would turn that into the word nan.
TEXT = pd.StringDtype("pyarrow", np.nan) if _VERSION >= (2, 3) else pd.StringDtype("pyarrow_numpy")


def independent(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy that can be edited without changing `frame`. pandas 3 copies only what is edited."""
    return frame.copy(deep=_VERSION < (3, 0))
