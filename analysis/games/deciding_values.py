"""The values on which verdicts rest, as a table with a row for each unit and group.

They differ from the observed ones where hands were filled in, or where covariates were allowed for.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.comparing.labels import NOT_COMPARABLE
from analysis.comparing.methods.factorial.anova import AnovaData
from analysis.comparing.methods.groups.difference import Difference, deciding_values
from analysis.comparing.methods.groups.hands import Pair
from analysis.comparing.study.study import Study

Changed = dict[str, pd.Series]  # by measure; each is indexed by unit and group


def changed_by_anovas(study: Study, anovas: Mapping[str, AnovaData]) -> Changed:
    """Only an ANOVA whose cells are the groups has one value for each unit and group."""
    changed = {}
    for name, anova in anovas.items():
        is_changed = anova.source.filled is not None or anova.on_same_hands or len(anova.source.terms.columns)
        if is_changed and not anova.design.within and not study.plan.by:
            values = anova.source.shown[0]
            units, cells = values.index.get_level_values(0), values.index.get_level_values(1).to_numpy(int)
            groups = np.array(anova.design.between_cells)[cells]
            changed[name] = pd.Series(values.to_numpy(), [units, groups])
    return changed


def changed_by_differences(by_measure: Mapping[str, dict[Pair, Difference]], verdicts: pd.DataFrame) -> Changed:
    """A measure on which every verdict is withheld keeps its observed values."""
    given = verdicts[verdicts["group_b"].notna() & (verdicts["verdict"] != NOT_COMPARABLE)]
    changed = {}
    for name, by_pair in by_measure.items():
        if any(one.added_test for one in by_pair.values()) and (given["measure"] == name).any():
            changed[name] = deciding_values(by_pair)
    return changed


def with_changed_values(study: Study, observed: pd.DataFrame, changed: Changed) -> pd.DataFrame:
    """Someone who left before the compared hands gets a row too, with 0 hands."""
    table = observed.set_index([study.game.unit, "group"])
    for name, values in changed.items():
        values = values.rename_axis(table.index.names).dropna()
        table = table.reindex(table.index.union(values.index, sort=False))
        table[name] = values
    table["hands"] = table["hands"].fillna(0).astype(int)
    return study.by_cluster(table.reset_index())
