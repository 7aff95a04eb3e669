"""How often a fit's interval for a group's median trait holds the truth.

The red group has the default traits, which is where a fit starts. The blue group is far from them.
"""

import pandas as pd
from joblib import Parallel, delayed

import sim
from analysis.loading.provenance import read_clean
from analysis.planning.fitting.fit import population_table
from analysis.planning.fitting.models import MODELS, PLAYER_MODELS, Play, fit_model
from benchmarks.measuring import by_chance, finish, hold, sized
from sim.target_the_two.players.traits import TRAITS

DESIGNS = {"human": "luiss", "routine": "routines"}
PILOTS = sized({15: 100, 100: 50}, {3: 1})  # by people a group
FAR = {
    "planning": 3.5,
    "memory": 0.4,
    "habit": 1.2,
    "slips": 0.4,
    "passing": -0.7,
    "focus": 1.3,
    "practice": 0.2,
    "imprint": 0.6,
}


def fitted_pilot(player, people, seed):
    model = PLAYER_MODELS[player]
    far = {f"groups.blue.population.{trait}": FAR[trait] for trait in MODELS[model]}
    log = sim.simulate(sim.load_design(DESIGNS[player]).changed(far), people, seed)
    play = Play.of(read_clean(log).coded_actions())
    table = population_table(play, fit_model(model, play, seed), MODELS[model])
    truth = [FAR[row.trait] if row.group == "blue" else TRAITS[row.trait].median for row in table.itertuples()]
    return table.assign(covered=(table["ci_low"] <= truth) & (table["ci_high"] >= truth))


if __name__ == "__main__":
    for people, pilots in PILOTS.items():
        for player in DESIGNS:
            fits = pd.concat(Parallel(-1)(delayed(fitted_pilot)(player, people, seed) for seed in range(pilots)))
            coverage = fits.pivot_table("covered", "group", "trait", sort=False)
            print(f"\n{player}, {pilots} pilots of {people} a group\n{coverage.round(2).to_string()}")
            print(f"mean coverage: {fits['covered'].mean():.3f}")
            hold("lowest coverage", coverage.min(axis=None), at_least=1 - by_chance(pilots, coverage.size))
    finish()
