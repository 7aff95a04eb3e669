"""What the routine player shows, with its routines and without them, for docs/explanation/players.md."""

import numpy as np
import pandas as pd

import analysis
import sim
from benchmarks.measuring import sized
from sim.target_the_two.game.rules import PLACES

pd.set_option("display.width", 200)


def hands_of(name, habit):
    """With test deals drawn for each player, so that no result rests on one list."""
    changes = {"population.habit": habit, "phases.test.same_for_all": False, "dropout": 0.0}
    hands = analysis.hands(sim.simulate(sim.load_design(name).changed(changes), sized(1000, 10), seed=1))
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


def routinised(design):
    """The share of test hands on the trained route, and of people who never left it."""
    hands = analysis.compare(
        log := sim.simulate(design, sized(500, 4), seed=1), ["trained_route", "routinised"], ["welch"]
    )
    people = hands.participants.join(log.groupby("participant").first().filter(["player_type"]), on="participant")
    kinds = people.get("player_type", pd.Series("all", people.index))
    return people.groupby(kinds)[["trained_route", "routinised"]].mean().round(3).to_dict("index")


def unseen_sights(design):
    """The share of test hands that open with a sight which the player never had in training."""
    actions = analysis.actions(sim.simulate(design, sized(100, 4), seed=1))
    cards = actions["board"].str.split(expand=True).set_axis(PLACES, axis=1)
    own = cards["color"].where(actions["position"] == "color", cards["number"])
    sights = actions["participant"] + actions["position"] + own + cards["target"] + cards["up"]
    openings = sights[(actions["phase"] == "test") & (actions["step"] == 1)]
    return 1 - openings.isin(sights[actions["phase"] == "training"]).mean()


print("\nWhy `routine` gives no strongly routinised players")
usual = sim.load_design("routines").changed({"phases.test.same_for_all": False})
strongest = usual.changed({"population.habit": {"median": 100, "spread": 0}, "population.imprint": 1})
for name, design in {
    "default": usual,
    "the strongest habit": strongest,
    "the same, 200 training hands": strongest.changed({"phases.training.hands": 200}),
}.items():
    print(name, routinised(design), f"unseen openings {unseen_sights(design):.0%}")
print("lock_in", routinised(sim.load_design("lock_in").changed({"phases.test.same_for_all": False})))
