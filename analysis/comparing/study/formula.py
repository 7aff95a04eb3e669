"""Read a formula in lme4's notation. Nothing in it is ever run as code, so a plan may hold one."""

import re
from dataclasses import dataclass
from functools import lru_cache

from analysis.comparing.study.variables import Variables
from sim.support.errors import InputError, quoted, suggest

FUNCTIONS = ("factor", "numeric", "log", "log2", "log1p", "sqrt", "scale", "I")
_SYNONYMS = {"as.factor": "factor", "C": "factor", "as.numeric": "numeric"}
_NAME = r"`[^`]+`|[^\W\d][\w.]*"
_VARIABLE = re.compile(rf"({_NAME})\s*\(\s*({_NAME})\s*(?:(?:\^|\*\*)\s*([2-4])\s*)?\)|({_NAME})(\s*\()?")
_RELEVEL = re.compile(rf"""relevel\s*\(\s*({_NAME})\s*,\s*(?:ref\s*=\s*)?(`[^`]+`|"[^"]+"|'[^']+'|[\w.]+)\s*\)""")
_RANDOM = re.compile(r"\(((?:[^()|]|\([^()|]*\))*)(\|\|?)([^()|]*)\)")
_LONGEST, _MOST_PRODUCTS = 1000, 10


@dataclass(frozen=True)
class Variable:
    column: str
    function: str | None = None
    power: int = 1

    @property
    def name(self) -> str:
        if self.function == "I":
            return f"I({self.column}^{self.power})"
        return self.column if self.function in (None, "factor", "numeric") else f"{self.function}({self.column})"


Term = tuple[Variable, ...]  # their interaction; the intercept has none


@dataclass(frozen=True)
class RandomPart:
    terms: tuple[Term, ...]
    grouping: Term


@dataclass(frozen=True)
class Formula:
    text: str
    outcome: Variable
    fixed: tuple[Term, ...]
    random: tuple[RandomPart, ...]
    references: tuple[tuple[str, str], ...]  # columns, each with the level that relevel() puts first

    @staticmethod
    def of(text: str) -> "Formula":
        try:
            return _parse(text)
        except _Unreadable as fault:
            raise InputError(f"The formula {quoted(text, 200)} cannot be read: {fault}") from None

    @property
    def predictors(self) -> list[Variable]:
        terms = [*self.fixed, *(term for part in self.random for term in part.terms)]
        return list(dict.fromkeys(variable for term in terms for variable in term))

    @property
    def columns(self) -> list[str]:
        """Those on the right of the tilde."""
        groupings = [variable for part in self.random for variable in part.grouping]
        return list(dict.fromkeys(variable.column for variable in [*self.predictors, *groupings]))

    def is_of_actions(self, variables: Variables) -> bool:
        """A formula has a row for each action if it names anything that changes within a hand."""
        outcome = self.outcome.column
        names = self.columns if outcome in variables.measures else [outcome, *self.columns]
        return any(variables.is_of_actions(name) for name in names)

    def names(self, column: str, variables: Variables) -> bool:
        return column in map(variables.column_name, self.columns)


def column_of(covariate: str) -> tuple[str, str | None]:
    """The column's name, and ``factor`` or ``numeric`` where the user wrote that around it."""
    found = re.fullmatch(r"(factor|numeric)\((.+)\)", covariate)
    return (found[2], found[1]) if found else (covariate, None)


class _Unreadable(Exception):
    pass


@lru_cache(maxsize=64)
def _parse(text: str) -> Formula:
    """Each variable is first replaced by v0, v1 and so on, so that patsy sees nothing of the user's but operators."""
    variables: list[Variable] = []

    def stand_in(found: re.Match[str]) -> str:
        variable = _variable(found)
        if variable not in variables:
            variables.append(variable)
        return f" v{variables.index(variable)} "

    if len(text) > _LONGEST:
        raise _Unreadable(f"it has over {_LONGEST:,} characters. Shorten it.")
    references = tuple((column.strip("`"), level.strip("`\"'")) for column, level in _RELEVEL.findall(text))
    left, tilde, right = _VARIABLE.sub(stand_in, _RELEVEL.sub(r"factor(\1)", text)).partition("~")
    if not tilde or left.strip() != "v0" or not right.strip():
        raise _Unreadable("write one outcome, then ~, then the predictors, as in moves ~ group + (1 | participant).")
    _check_right_side(right)
    random = _random_parts(right, variables)
    return Formula(text, variables[0], _fixed_terms(right, variables), random, references)


def _check_right_side(right: str) -> None:
    stray = re.search(r"[^\sv\d+\-*/:^()|]", right)
    if stray:
        raise _Unreadable(f"it has a stray {quoted(stray[0])}. Put a column's name in backticks if it has such marks.")
    if right.count("*") > _MOST_PRODUCTS or re.search(r"(\^|\*\*)\s*([4-9]|\d\d)", right):
        raise _Unreadable("it has more interactions than can be fitted. Keep those that you need.")
    if "v0" in right.split():
        raise _Unreadable("the outcome is also a predictor. Remove it on the right.")


def _random_parts(right: str, variables: list[Variable]) -> tuple[RandomPart, ...]:
    """The parts in brackets with a bar. With a double bar, each term is a part of its own, so that none correlate."""
    random = []
    for effects, bars, groupings in _RANDOM.findall(right):
        terms = _terms(effects, variables)
        parts = [terms] if bars == "|" else [(term,) for term in terms]
        for grouping in _terms(groupings, variables):
            if grouping:  # and not the intercept
                random += [RandomPart(part, grouping) for part in parts]
        if not terms or not random:
            raise _Unreadable("a random term is empty. Write it as (1 | participant).")
    return tuple(dict.fromkeys(random))


def _fixed_terms(right: str, variables: list[Variable]) -> tuple[Term, ...]:
    marked = _RANDOM.sub("@", right)  # each random part is now an @, which may only be added
    if re.search(r"[-*/:^]\s*@|@\s*[*/:^]|\|", marked):
        raise _Unreadable("a random term is added in brackets, as in + (1 | participant).")
    fixed = re.sub(r"\+\s*@|@\s*\+|@", "", marked).strip()
    terms = _terms(fixed or "1", variables)
    if not terms:
        raise _Unreadable("it has no fixed term. Add one, or 1 for the intercept.")
    return terms


def _variable(found: re.Match[str]) -> Variable:
    function, column, power, plain, bracket = found.groups()
    function = _SYNONYMS.get(function, function)
    if plain and not bracket:
        return Variable(plain.strip("`"))
    if (function or plain) in ("cbind", "offset"):
        raise _Unreadable("name a rate as the outcome, such as pass_rate. It brings its own denominator.")
    if (function or plain) == "relevel":
        raise _Unreadable("name a column and its reference level, as in relevel(group, `B - Low`).")
    if (function or plain) not in FUNCTIONS:
        raise _Unreadable(
            f"the function {quoted(function or plain)} is unknown. {suggest(function or plain, FUNCTIONS)}"
        )
    if bracket or bool(power) != (function == "I"):
        raise _Unreadable("a function takes one column, as in log(seconds) or I(age^2). Compute others beforehand.")
    return Variable(column.strip("`"), function, int(power or 1))


def _terms(text: str, variables: list[Variable]) -> tuple[Term, ...]:
    """In R's order: by degree, and within a term as the formula first names them."""
    import patsy

    try:
        terms = patsy.ModelDesc.from_formula(text.replace("^", "**")).rhs_termlist
        codes = [[factor.code for factor in term.factors] for term in terms]
    except (patsy.PatsyError, RecursionError):
        codes = [["?"]]
    if not all(re.fullmatch(r"v\d+", code) and int(code[1:]) < len(variables) for term in codes for code in term):
        raise _Unreadable("join columns with +, * or :, and close every bracket. Put a name with spaces in backticks.")
    numbered = [sorted(int(code[1:]) for code in term) for term in codes]
    return tuple(tuple(variables[at] for at in term) for term in sorted(numbered, key=len))
