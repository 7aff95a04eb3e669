"""The worked example, in the forms that labs have, gives the same hands."""

import json

import openpyxl
import pandas as pd
import pytest
from odf import opendocument, table, text

import analysis
import sim
from tests.helpers import COUNTS, SAMPLES, WORKED, assert_worked, expected_hands, refusal

CORE = ["participant", "group", "hand", "deal", "action"]
EVERYTHING = expected_hands().columns
PLACES = ["Color", "Target", "Number", "DownColor", "Up", "DownNumber"]


def workbook(path, sheets):
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False)
    return path


def test_the_worked_example():
    pd.testing.assert_frame_equal(analysis.hands(analysis.load(WORKED)), expected_hands())


@pytest.mark.parametrize("path", sorted((SAMPLES / "forms").iterdir()), ids=lambda path: path.name)
def test_sample_forms(path):
    timed = path.name in ("italian-excel.csv", "jatos_results.txt", "psychopy")
    assert_worked(path, ["group", "hand", *COUNTS] + ["seconds"] * timed + ["participant"] * (path.suffix != ".xls"))


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\r\r\n"),
        lambda text: "sep=|\n" + text.replace(",", "|"),
        lambda text: text.replace(",", " ;  "),
        lambda text: text.upper(),
        lambda text: text + "Total,,160,,,550,,,,175939,\n",
        lambda text: "Study 3, by subject and group\n\n" + text + "\nTotal,,,,,,,,,175939,\nExported 2014-04-09\n",
        lambda text: text.replace("021,blue,1,", "# the blue group\n" + text.split("\n")[0] + "\n021,blue,1,", 1),
        lambda text: "".join(f'"{line}"\n' for line in text.splitlines()),
        lambda text: text.replace("007,", '="007",'),
        lambda text: text.replace("true", "Sì").replace("false", "no"),
        lambda text: text.replace("\n", ",\n"),
    ],
)
def test_text_as_people_save_it(saved, rewrite):
    assert_worked(saved(rewrite(WORKED.read_text())), EVERYTHING)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "windows-1252"])
def test_encodings(saved, worked, encoding):
    assert set(analysis.load(saved(worked.assign(città="Forlì"), encoding=encoding))["città"]) == {"Forlì"}


def test_an_encoding_is_named_and_can_be_given(saved, worked):
    path = saved(worked.assign(town="Łódź"), encoding="cp1250")
    assert "were read as windows-1252" in analysis.check(path).warnings[0]
    for encoding in ("cp1250", "utf-16-le"):
        log = analysis.load(saved(worked.assign(town="Łódź"), encoding=encoding), encoding=encoding)
        assert (set(log["town"]), analysis.check(log).warnings) == ({"Łódź"}, [])
    assert 'name its encoding with encoding="NAME"' in refusal(analysis.load, path)


def test_italian_names(saved, worked):
    names = [
        "Soggetto",
        "Gruppo",
        "Mano",
        "Fase",
        "Distribuzione",
        "Passo",
        "Posizione",
        "Mossa",
        "Valida",
        "Tempo di risposta (ms)",
        "source",
    ]
    assert_worked(saved(worked.replace({"pass": "Passa", "color": "Colore"}).set_axis(names, axis=1)), EVERYTHING)


@pytest.mark.parametrize(
    "write",
    [
        lambda cards: "-".join(card[::-1].lower() for card in cards),
        lambda cards: "".join(cards),
        lambda cards: str(cards),
        lambda cards: "/".join(cards).replace("H", "♥\ufe0f").replace("C", "♣\ufe0f"),
        lambda cards: ", ".join(cards).replace("H", " di cuori").replace("C", " di fiori"),
    ],
)
def test_card_notations(saved, worked, write):
    assert_worked(saved(worked.assign(deal=worked["deal"].str.split().map(write))), EVERYTHING)


@pytest.mark.parametrize("names", [PLACES, [f"card_{n}" for n in range(1, 7)]])
def test_a_deal_in_six_columns(saved, worked, names):
    cards = worked.pop("deal").str.split(expand=True).set_axis(names, axis=1)
    assert_worked(saved(pd.concat([worked, cards[names[::-1]]], axis=1)), EVERYTHING)


def test_deals_and_groups_in_their_own_tables(saved, worked):
    tables = [
        worked.drop(columns=["deal", "group"]),
        worked[["hand", "deal"]].drop_duplicates(),
        worked[["participant", "group"]].drop_duplicates(),
    ]
    assert_worked([saved(table, f"{n}.csv") for n, table in enumerate(tables)], EVERYTHING)


def test_labels_written_only_where_they_change(saved, worked):
    worked.loc[worked["step"] != "1", ["hand", "deal", "phase"]] = None
    worked.loc[worked["participant"].duplicated(), ["participant", "group"]] = None
    assert_worked(saved(worked), EVERYTHING)


@pytest.mark.parametrize("join", [" ".join, ", ".join, " -> ".join, json.dumps, str])
def test_a_whole_hand_in_one_cell(saved, worked, join):
    hands = worked.groupby(CORE[:4], as_index=False).agg(
        moves=("action", lambda a: join([x.replace("down_", "Down ") for x in a])), rt_ms=("rt_ms", ";".join)
    )
    assert_worked(saved(hands), [*CORE[:4], *COUNTS, "seconds"])


def test_steps_restore_the_order(worked):
    assert_worked(worked.sample(frac=1, random_state=1), EVERYTHING)


@pytest.mark.parametrize("by", ["group", "participant"])
def test_a_sheet_for_each(tmp_path, worked, by):
    sheets = {label: rows.drop(columns=by) for label, rows in worked.groupby(by)}
    notes = {"Notes": pd.DataFrame({"Read me": ["Recorded in April"]})}
    assert_worked(workbook(tmp_path / "log.xlsx", notes | sheets), EVERYTHING)


def test_merged_cells(tmp_path, worked):
    worked.set_index(["participant", "group", "hand", "step"]).to_excel(tmp_path / "log.xlsx", engine="openpyxl")
    assert openpyxl.load_workbook(tmp_path / "log.xlsx").active.merged_cells.ranges
    assert_worked(tmp_path / "log.xlsx", EVERYTHING)


def test_merged_cells_in_ods(tmp_path, worked):
    write_merged_ods(worked, tmp_path / "log.ods")
    assert pd.read_excel(tmp_path / "log.ods", engine="odf")["participant"].hasnans
    assert_worked(tmp_path / "log.ods", EVERYTHING)


def write_merged_ods(log, path):
    """Each participant's label spans their rows, as LibreOffice writes it."""
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="log")
    heights = {"participant": 1, **log["participant"].value_counts()}
    for row in [list(log.columns), *log.sort_values("participant", kind="stable").fillna("").to_numpy()]:
        sheet.addElement(line := table.TableRow())
        for name, value in zip(log.columns, row):
            if not (height := heights.pop(value, 0) if name == "participant" else 1):
                line.addElement(table.CoveredTableCell())
                continue
            line.addElement(cell := table.TableCell(valuetype="string", numberrowsspanned=height))
            cell.addElement(text.P(text=value))
    book.spreadsheet.addElement(sheet)
    book.save(str(path))


def test_sheets_of_two_kinds_need_a_choice(tmp_path, worked):
    path = workbook(tmp_path / "log.xlsx", {"moves": worked, "scores": expected_hands()})
    assert '"sheets": ["NAME"]' in refusal(analysis.load, path)
    assert_worked(path, EVERYTHING, mapping={"sheets": ["moves"]})


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_json_as_pandas_writes_it(saved, worked, orient):
    assert_worked(saved(worked.to_json(orient=orient), "log.json"), EVERYTHING)


def test_nested_json(saved, worked):
    people = [
        {
            "id": name,
            "group": own["group"].iloc[0],
            "hands": [
                {"round": hand, "deal": rows["deal"].iloc[0], "log": rows[["action"]].to_dict("records")}
                for hand, rows in own.groupby("hand")
            ],
        }
        for name, own in worked.groupby("participant")
    ]
    assert_worked(saved(json.dumps({"study": "ttt", "people": people}), "log.json"))


def test_jatos_with_appended_results_and_a_name_on_one_trial(saved, worked):
    results = []
    for name, own in worked.groupby("participant"):
        trials = (
            own[["hand", "deal", "action"]].assign(trial_type="button", rt=own["rt_ms"].astype(int)).to_dict("records")
        )
        fixation = {"trial_type": "fixation", "rt": None, "hand": 1}
        results.append(
            json.dumps([{"trial_type": "survey", "subject": name, "rt": 5}, trials[0], fixation, *trials[1:]])
        )
        results.append(
            "\n" + json.dumps({"subject": name, "condition": own["group"].iloc[0]}) + "\n"
            if name > "012"
            else json.dumps([{"subject": name, "condition": "red"}])
        )
    assert_worked(saved("".join(results), "results.txt"), [*CORE[:4], *COUNTS, "seconds"])


def test_otree_wide(saved, worked):
    rows = []
    for number, (name, own) in enumerate(worked.groupby("participant")):
        row = {
            "participant.code": name,
            "session.code": "x",
            "intro.1.player.treatment": own["group"].iloc[0],
            "intro.1.subsession.round_number": 1,
        }
        for hand, rows_ in own.groupby("hand"):
            fields = {
                "player.deal": rows_["deal"].iloc[0],
                "player.actions": json.dumps(rows_["action"].tolist()),
                "group.id_in_subsession": number % 2,
            }
            row |= {f"ttt.{hand}.{field}": value for field, value in fields.items()}
        rows.append(row | {"ttt.4.player.deal": "", "ttt.4.player.actions": ""})
    assert_worked(saved(pd.DataFrame(rows)))


def test_psychopy_with_unescaped_quotes_and_several_times(saved, worked):
    lines = ["hand,deal,action,note,intro.rt,key.rt,participant,group,psychopyVersion,", ",,,,9.5,,007,red,2023.2.3,"]
    for row in worked.itertuples():
        deal = json.dumps(row.deal.split())
        lines.append(
            f'{row.hand},"{deal}",{row.action},"said "no", '
            f'twice",None,[{int(row.rt_ms) / 1000}],{row.participant},{row.group},2023.2.3,'
        )
    assert_worked(saved("\n".join(lines)), [*CORE[:4], *COUNTS, "seconds"])


def test_ztree_with_the_treatment_in_another_table_and_two_sessions(saved, worked):
    lines = []
    for group, session in (("red", "140409_1000"), ("blue", "140409_1400")):
        own = worked[worked["group"] == group]
        own = own.assign(subject=pd.factorize(own["participant"])[0] + 1)
        rows = [
            "subjects\tPeriod\tSubject\tGroup\tTreatment",
            *(f"subjects\t1\t{n}\t{n % 2}\t{group}" for n in (1, 2, 3)),
        ]
        rows += [
            "clients\tClientNumber\tClientName\tSubject",
            "clients\t1\tpc1\t1",
            "sessionglobals",
            "contracts\tPeriod\tSubject\tDeal\tAction\tTimeOK",
        ]
        rows += [f"contracts\t{r.hand}\t{r.subject}\t{r.deal}\t{r.action}\t99999" for r in own.itertuples()]
        rows[0:4] += [f"subjects\t{period}\t{n}\t{n % 2}\t{group}" for period in (2, 3) for n in (1, 2, 3)]
        lines += [f"{session}\t1\t{row}" for row in rows]
    path = saved("\r\n".join(lines), "140409.xls")
    assert_worked(path, ["group", "hand", *COUNTS])
    assert "rt_ms" not in analysis.load(path)


@pytest.mark.parametrize(("name", "old"), [("140409_1950.xls", "Condition"), ("otree-app.csv", "treatment")])
def test_a_matching_group_is_never_the_treatment(saved, name, old):
    text = (SAMPLES / "forms" / name).read_text().replace(old, "Group" if old == "Condition" else "colour_of_room")
    assert "Columns missing: group" in refusal(analysis.load, saved(text, name))


def test_a_mapping_file(saved, worked):
    actions = {action: str(code) for code, action in enumerate(worked["action"].unique())}
    cards = {"2H": "1", "3H": "2", "4H": "3", "2C": "11", "3C": "12", "4C": "13"}
    lab = pd.DataFrame(
        {
            "who": worked["participant"],
            "arm": worked["group"].map({"red": 1, "blue": 2}),
            "n": worked["hand"],
            "start": worked["deal"].map(lambda deal: "-".join(cards[card] for card in deal.split()[::-1])),
            "key": worked["action"].map(actions),
            "wait": worked["rt_ms"].astype(int) / 1000,
        }
    )
    mapping = f"""time_unit = "s"
places = {PLACES[::-1]}
columns = {{ participant = "who", hand = "n", deal = "start", action = "key", rt_ms = "wait" }}
groups = {{ 1 = "red", 2 = "blue" }}
actions = {{ {", ".join(f'{code} = "{name}"' for name, code in actions.items())} }}
cards = {{ {", ".join(f'{code} = "{name}"' for name, code in cards.items())} }}
"""
    assert_worked(saved(lab), EVERYTHING.drop("phase"), mapping=saved(mapping, "lab.toml"))
    assert "line 4: gruops: unknown key" in refusal(
        analysis.load, saved(lab), mapping=saved(mapping.replace("groups", "gruops"), "lab.toml")
    )


def test_two_candidates_are_asked_about(worked):
    log = worked.rename(columns={"group": "condition"}).assign(treatment="x")
    assert "'condition' and 'treatment' could each be the group column" in refusal(analysis.load, log)
    assert_worked(log, columns=COUNTS, mapping={"columns": {"group": "condition"}})
    numbered = worked.assign(treatment=worked["group"], group=worked["participant"].astype(int) % 2)
    assert "could each be the group column" in refusal(analysis.load, numbered)
    assert_worked(numbered, mapping={"columns": {"group": "treatment"}})


def test_numbers_that_restart(worked):
    worked["participant"] = worked.groupby("group")["participant"].transform(lambda own: pd.factorize(own)[0])
    assert "If different people have the same label" in refusal(analysis.load, worked)
    worked.loc[worked["hand"] == "3", ["phase", "hand"]] = "late", "1"
    hands = analysis.hands(analysis.load(worked, columns={"participant": "group+participant", "hand": "phase+hand"}))
    assert hands[["hand", *COUNTS]].equals(expected_hands()[["hand", *COUNTS]])


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("rt", lambda ms: ms),
        ("rt", lambda ms: ms / 1000),
        ("RT [sec]", lambda ms: str(ms / 1000).replace(".", ",")),
        ("rt_ms", lambda ms: f"{ms:,}"),
        ("rt_ms", lambda ms: f"{ms:,}".replace(",", ".")),
        ("rt_ms", lambda ms: f"{ms:,.1f}".translate(str.maketrans(",.", ".,"))),
    ],
)
def test_times(saved, worked, name, write):
    assert_worked(
        saved(worked.drop(columns="rt_ms").assign(**{name: worked["rt_ms"].astype(int).map(write)})), ["seconds"]
    )


def test_a_time_of_unknown_unit_is_asked_about(worked):
    assert "time_unit" in refusal(analysis.load, worked.drop(columns="rt_ms").assign(rt=60))


def test_other_columns_are_carried(saved, worked):
    log = analysis.load(saved(worked.assign(age=21, room="01")))
    assert log[["age", "room"]].iloc[0].tolist() == [21, "01"]


def test_without_deals_the_flags_count(worked):
    hands, expected = analysis.hands(worked.drop(columns=["deal", "position"])), expected_hands()
    counted = ["moves", "passes", "violations", "violations_color", "violations_number", "violations_direct", "peeks"]
    assert hands[counted].equals(expected[counted])
    assert hands[["optimal", "par", "regret", "route"]].isna().all(axis=None)
    people = analysis.compare(worked.drop(columns="deal"), tests=["welch"]).participants
    assert people["moves"].tolist() == expected[expected["solved"]].groupby("participant")["moves"].mean().tolist()
    assert people["completion"].isna().all()


def test_what_counts_cannot_give_is_empty_and_said():
    result = analysis.compare(expected_hands()[["participant", "group", "hand", "moves"]])
    assert result.participants[["pass_rate", "violation_rate", "regret", "completion"]].isna().all(axis=None)
    assert result.unfinished["unfinished"].isna().all()
    rows = result.tests.query("measure == 'pass_rate'")
    assert rows["p"].isna().all()
    assert set(rows["note"]) == {"the log does not give this measure"}
    assert "cannot be computed: passes, violations" in " ".join(result.warnings)


def test_an_accent_in_two_forms_is_one_label(worked):
    worked["group"] = ["Forl\u00ec", "Forli\u0300"] * 51
    assert set(analysis.load(worked)["group"]) == {"Forl\u00ec"}


def test_a_row_of_totals_below_counts(saved):
    assert_worked(saved((SAMPLES / "forms" / "counts-only.csv").read_text() + "Total,,36,17,88,10,4\n"))


def test_otree_in_capitals(saved):
    assert_worked(saved((SAMPLES / "forms" / "otree-app.csv").read_text().upper()))


def test_a_json_file_gets_a_json_error(saved, worked):
    assert "line 1: not valid JSON" in refusal(analysis.load, saved("// log\n" + worked.to_json(), "log.json"))


def test_a_file_of_several_blocks(saved):
    log = sim.simulate("luiss", 80).replace({"group": {"blue": "più"}})
    path = saved(log.to_csv(index=False, lineterminator="\r\n"), encoding="utf-8-sig")
    pd.testing.assert_frame_equal(analysis.load(path), log)
    untidy = log.assign(action=log["action"].str.upper(), participant=" " + log["participant"])[::-1]
    for name, rows in {"reversed.csv": untidy, "untidy.csv": untidy[::-1]}.items():
        back = analysis.load(saved(rows, name)).sort_values(
            ["group", "participant"], ascending=[False, True], kind="stable"
        )
        pd.testing.assert_frame_equal(back.reset_index(drop=True), log)
    pd.testing.assert_frame_equal(analysis.load(saved(log, encoding="windows-1252")), log)


def test_ztree_with_the_group_set_in_an_earlier_treatment(saved):
    text = (SAMPLES / "forms" / "140409_1950.xls").read_text().replace("Condition", "Group")
    rows = [(0, "Period", "Subject", "Condition"), *((0, 1, n, "red" if n < 4 else "blue") for n in range(1, 7))]
    intro = "".join("140409_1950\t{}\tsubjects\t{}\t{}\t{}\n".format(*row) for row in rows)
    log = analysis.load(saved(intro + text, "session.xls"))
    assert_worked(log[log["hand"] > 0].assign(note="read again"), ["group", "hand", *COUNTS])


def test_ztree_with_play_in_two_treatments(saved):
    lines = (SAMPLES / "forms" / "140409_1950.xls").read_text().splitlines()
    later = [line.replace("\t1\t", "\t2\t", 1).replace("contracts\t3", "contracts\t1") for line in lines[114:]]
    assert_worked(saved("\n".join(lines[:114] + later), "session.xls"), ["group", "hand", *COUNTS])
