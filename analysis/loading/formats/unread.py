"""Formats that we know and do not read, each with the way to get a table from it."""

_FROM_EPRIME = (
    "In E-Prime's E-DataAid, open the .edat file (E-Merge joins several), choose File, Export and the format "
    '"Excel", and give the text file that it writes.'
)
_FROM_R = 'In R, run {}, then write.csv(x, "log.csv", row.names = FALSE), and give log.csv.'
_BY_ENDING = {
    (".edat", ".edat2", ".edat3", ".emrg", ".emrg2", ".emrg3"): ("E-Prime's own data file", _FROM_EPRIME),
    (".rds",): ("one of R's own files", _FROM_R.format("x <- readRDS(file.choose())")),
    (".rda", ".rdata"): ("one of R's own files", _FROM_R.format("x <- get(load(file.choose())[1])")),
    (".psydat",): ("PsychoPy's own data file", "Give the .csv file that PsychoPy wrote beside it."),
    (".mat",): ("one of MATLAB's own files", "In MATLAB, save the table with writetable(x, 'log.csv'), and give that."),
    (".sas7bdat",): ("one of SAS's own files", "Export it as CSV with PROC EXPORT, and give that."),
    (".jasp", ".omv"): ("a project of JASP or jamovi", "Export its data as CSV from the main menu, and give that."),
    (".numbers",): ("a file of Apple's Numbers", "Choose File, Export To, Excel, and give the workbook."),
}


def why_unread(ending: str, text: str = "") -> str:
    """What a file is and how to export it; nothing if it is none of these formats."""
    found = next((words for endings, words in _BY_ENDING.items() if ending in endings), None)
    if text.lstrip().startswith(("*** Header Start ***", '"*** Header Start ***')):
        found = "E-Prime's raw log", _FROM_EPRIME
    return "this is {}, which we do not read. {}".format(*found) if found else ""
