"""What the routine player shows, with its routines and without them, for docs/explanation/players.md."""

import numpy as np
import pandas as pd

import analysis
import sim

pd.set_option("display.width", 200)


def hands_of(name, habit):
    """With test deals drawn for each player, so that no result rests on one list."""
    changes = {"population.habit": habit, "phases.test.same_for_all": False, "dropout": 0.0}
    hands = analysis.hands(sim.simulate(sim.load_design(name).changed(changes), 1000, seed=1))
    hands = hands.merge(sim.solve()[["deal", "leads"]], how="left")
    trained = np.where(hands["group"] == "red", "422", "442")
    return hands.assign(
        pace=hands["seconds"] / hands["moves"],
        took_422=(hands["route"] == "422").where(hands["route"].notna()).astype(float),
        kept=(hands["route"] == trained).where(hands["route"].notna()).astype(float),
        fits=(hands["leads"] == trained).where(hands["leads"].notna()),
    )


for habit in (0, 2.5, 10):
    test = hands_of("routines", habit).query("phase == 'test'")
    peeks = test["peeks"].sum() / test["moves"].sum()
    print(f"\nhabit {habit}: {test['moves'].mean():.2f} moves, {peeks:.2f} peeks a move")
    print("share of 422:", test.groupby("group")["took_422"].mean().round(2).to_dict())
    print(test.groupby("fits")[["pace", "moves"]].mean().round(2).T.to_string())
    people = test.groupby("participant")[["pace", "moves", "kept"]].mean()
    people["switches"] = test[test["fits"].eq(False)].groupby("participant")["kept"].mean() < 0.5
    print(f"strongly routinised: {(people['kept'] == 1).mean():.1%}")
    print(people.groupby("switches").agg(n=("pace", "size"), pace=("pace", "mean"), moves=("moves", "mean")).round(2))
    by_hand = hands_of("transfer", habit).groupby("hand")["violations"].mean()
    print("violations in hands 19-20, 21-22, 29-30:", [f"{by_hand.loc[at : at + 1].mean():.2f}" for at in (19, 21, 29)])
