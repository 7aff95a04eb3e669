"""What the shipped designs give, for docs/explanation/players.md and docs/reference/planning.md."""

import pandas as pd

import analysis
import sim
from benchmarks.measuring import sized

pd.set_option("display.width", 200)
for name, size in (("luiss", 100), ("luiss", 1000), ("incentives", 1000), ("reminder", 1000)):
    log = sim.simulate(name, sized(size, 10), seed=1)
    result = analysis.compare(log, ["moves"], ["welch"])
    print(f"\n{name}, {size} a group: {result.hands['solved'].mean():.2%} solved")
    table = result.participants.groupby("group")[["moves", "regret", "pass_rate", "violation_rate", "share_422"]].mean()
    table["rt_ms"] = log.groupby("group")["rt_ms"].mean()
    if (lock_in := result.questions["lock_in"]).measures:
        table = table.join(lock_in.values.groupby("group")[["routinised", "trained_when_longer"]].mean())
    print(table.round(3).to_string())
    for label, hands in (("first three training hands", (1, 3)), ("last three training hands", (13, 15))):
        own, rows = result.hands[result.hands["hand"].between(*hands)], log[log["hand"].between(*hands)]
        moves = (
            rows[rows["legal"] & (rows["action"] != "peek")]
            .groupby(["group", "hand", "participant"])["action"]
            .agg(" ".join)
        )
        usual = moves.groupby(["group", "hand"]).agg(lambda lines: lines.value_counts(normalize=True).iloc[0]).mean()
        print(
            f"{label}: regret {own['regret'].mean():.2f}, {rows['rt_ms'].mean():.0f} ms, "
            f"{own['violations'].mean():.2f} violations, "
            f"SD of moves {own['moves'].std():.1f}, {usual:.0%} play the commonest sequence"
        )

result = analysis.compare(sim.simulate("luiss", sized(1000, 10), seed=1), ["moves"], ["welch"])
people = result.participants.merge(result.questions["lock_in"].values[["participant", "routinised"]])
people["seconds_per_move"] = (
    people["participant"].map(result.hands.query("phase == 'test'").groupby("participant")["seconds"].mean())
    / people["moves"]
)
print("\nluiss: those who changed route, and those who never did")
print(people.groupby("routinised")[["moves", "seconds_per_move"]].mean().round(2))

studies = sized(2000, 2)
print("\nSample sizes for incentives")
print(analysis.power("incentives", [20, 40, 60, 90, 130], studies, measures=["moves", "regret"], workers=2))
own_deals = sim.load_design("incentives").changed({"phases.test.deals": "random", "phases.test.same_for_all": False})
print("\nThe same, with 8 test deals drawn for each participant")
print(analysis.power(own_deals, [40, 60, 90, 130, 200], studies, hands=8, measures=["moves", "regret"], workers=2))
print(analysis.choose_deals("luiss", 12, effort=sized(1.0, 0.01)))
