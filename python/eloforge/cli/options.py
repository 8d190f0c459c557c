"""The options that several commands share. Each has the name of the API's keyword."""

from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from eloforge.cli import arguments

COLUMN: dict[str, Any] = {"metavar": "COLUMN"}
SIDE: dict[str, Any] = COLUMN | {"action": "append"}
SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}
NUMBER: dict[str, Any] = {"type": arguments.number}
COUNT: dict[str, Any] = {"type": arguments.count, "metavar": "N"}
WHOLE: dict[str, Any] = {"type": arguments.whole, "metavar": "N"}
SWITCH: dict[str, Any] = {"action": "store_true", "default": None}
NAMED: dict[str, Any] = SEVERAL | {"type": arguments.named_text}
VALUES: dict[str, Any] = SEVERAL | {"type": arguments.named_value, "metavar": "COLUMN=VALUE"}


def results(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="CSV, JSON, PGN, Parquet, Arrow or Excel"
    )
    add = columns(parser)
    add("--loser", **SIDE)
    add("--weight", **COLUMN, help="multiplies a match's step")
    add("--count", **COLUMN, help="a row stands for that many matches")
    add(
        "--order",
        **COLUMN,
        **SEVERAL,
        type=arguments.ordering,
        help="orders the matches of one time; list text in order, as in round=QF,SF,F",
    )
    add("--period", **COLUMN, help="or day, week, month or year: its matches are rated together")
    add("--newest-first", action=BooleanOptionalAction, help="read the rows bottom-up")
    add("--dataset", choices=["tennis"], help="Jeff Sackmann's files, which need no columns")


def columns(parser: ArgumentParser) -> Any:
    add = parser.add_argument_group("which column is what").add_argument
    add("--a", **SIDE, help="the first side; repeat it for the members of a team")
    add("--b", **SIDE, help="the second side")
    add("--score", **COLUMN, help="side a's result: 1, 0.5 or 0, or 1-0, 1/2-1/2 or 0-1")
    add("--points", **COLUMN, nargs="+", help="both sides' points: two columns, or one with 3-1")
    add("--winner", **SIDE, help="the winner's name; with --loser, in place of --a and --b")
    add(
        "--labels",
        **SEVERAL,
        type=arguments.label,
        metavar="LABEL=SCORE",
        help="what the values of --score mean, as in H=1 D=0.5 A=0 postponed=none",
    )
    add("--time", **COLUMN, help="dates or numbers; without it, matches are rated in file order")
    add("--time-unit", choices=["s", "ms", "us", "ns", "day"], help="for Unix times")
    add("--match", **COLUMN, **SEVERAL, help="rows with one id are one match")
    add("--team-separator", metavar="TEXT", help="parts the members of a team, as in Ann/Bo")
    add("--aliases", **NAMED, metavar="NAME=NAME", help="another spelling, and the one to use")
    add("--repeats", choices=["drop", "keep"], help="for a match that is there twice")
    add("--derive", **NAMED, metavar="COLUMN=SQL", help="adds a column, as in 'x=6 * goals + hb'")
    add("--keep", metavar="SQL", help="only the rows where it is true, as in 'not is_bye'")
    add("--values", **VALUES, help="adds a column with one value in every row, as in home=1")
    add("--neutral", **COLUMN, help="adds the column home: 0 where this one is true, else 1")

    layout = parser.add_argument_group("where a file is ambiguous").add_argument
    layout("--day-first", action=BooleanOptionalAction, help="01/02/2024 is in February")
    layout("--date-format", metavar="PATTERN", help="for another spelling, as in %%y%%m%%d")
    layout("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    layout("--separator", metavar="CHARACTER", help="if not a comma, semicolon, tab or bar")
    layout("--encoding", metavar="NAME", help="where the wrong one is detected")
    layout("--sheet", metavar="NAME", help="the worksheet, where several have the columns")
    return add


def model(parser: ArgumentParser, *, resumes: bool = True) -> None:
    group = parser.add_argument_group("the model (by default, Elo with K = 20)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--preset", metavar="NAME", help="such as football, nfl, tennis or tennis_538")
    add("--model", metavar="FILE", help="a model that tune or sweep wrote with --save")
    if resumes:
        add("--start", metavar="FILE", help="resumes from ratings that rate wrote with --save")
        add = group.add_mutually_exclusive_group().add_argument
        add("--new-only", **SWITCH, help="skips the rows that --start has rated")
        add("--all-new", **SWITCH, help="rows that equal rated ones are other matches")
    add = group.add_mutually_exclusive_group().add_argument
    add("--k-factor", **NUMBER, metavar="K", help="a constant K")
    add("--decay", **NUMBER, nargs=3, metavar=("A", "B", "C"), help="K(n) = A / (B + n)^C")
    add("--kalman", **SWITCH, help="K follows each rating's uncertainty; needs --time")
    add = group.add_argument
    add(
        "--outcome",
        choices=["logistic", "probit", "poisson", "draws", "goals"],
        metavar="NAME",
        help="logistic, probit, poisson, draws (win, draw or loss) or goals (both sides' points)",
    )
    scale_and_regressors(add)
    add("--results-only", **SWITCH, help="for --preset tennis: no statistics, ranks or ages")
    add("--tournament", **COLUMN, help="for --preset football: the competitions, or none")
    add(
        "--set",
        **SEVERAL,
        type=arguments.named_number,
        metavar="NAME=NUMBER",
        help="changes any parameter, as in k_factor.drift=3",
    )


def scale_and_regressors(add: Any) -> None:
    add("--initial", **NUMBER, metavar="RATING", help="by default 1500")
    add("--scale", **NUMBER, metavar="POINTS", help="points in odds of 10 to 1; by default 400")
    add(
        "--regressor",
        "--regressors",
        dest="regressors",
        **SEVERAL,
        metavar="COLUMN",
        help="a column whose weight is learnt, then any of its k_factor=, initial=, penalty=, "
        "lambda_reg= and signed=; or side a's and side b's, as in rank_a,rank_b",
    )


def window(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("scored matches (earlier ones are only rated)").add_argument
    add("--since", metavar="TIME", help="the first that counts: 2024-08-01, 2024 or a number")
    add("--until", metavar="TIME", help="the first that no longer counts")
    add("--where", **COLUMN, help="only those where this column is true")


def standings(parser: ArgumentParser) -> Any:
    add = parser.add_argument_group("who is listed").add_argument
    add("--min-matches", **WHOLE, help="only those with this many matches")
    add("--active-since", metavar="TIME", help="only those who have played since then")
    return add


def output(parser: ArgumentParser) -> Any:
    add = parser.add_argument_group("output").add_argument
    add("--format", choices=["table", "csv", "json"], help="by default, as --output is named")
    add("--output", "-o", metavar="FILE", help="writes the table here, and not to stdout")
    add("--top", **COUNT, help="only the first N rows")
    force(add)
    return add


def force(add: Any) -> None:
    add("--force", **SWITCH, help="replaces a file even if its contents would be lost")


def search(parser: ArgumentParser) -> Any:
    add = parser.add_argument_group("the search").add_argument
    add("--by", metavar="METRIC", help="by default log_loss, or to tune goals, score_log_loss")
    add("--seed", **WHOLE, help="by default 0")
    add("--threads", **COUNT, help="by default, one for each core")
    add("--save", metavar="FILE", help="writes the best model as JSON, for --model")
    return add
