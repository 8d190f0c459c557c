"""The commands, their own options and their help."""

import sys
import textwrap
from argparse import Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from typing import Any, NoReturn

from eloforge import __version__
from eloforge.cli import arguments, options
from eloforge.cli.options import COLUMN, COUNT, NUMBER, SEVERAL, SWITCH, VALUES, WHOLE
from eloforge.errors import suggest

EXAMPLES = """examples:
  eloforge demo
  eloforge rate results.csv --a home_team --b away_team --points home_score away_score --time date
  eloforge rate atp_matches_20*.csv --dataset tennis --preset tennis_538 --save atp.elo
  eloforge predict atp.elo "Rafael Nadal" "Roger Federer"

Each command has its own help, as in: eloforge rate --help"""


class UsageError(ValueError):
    """The options are wrong, whatever the files hold."""


class Parser(ArgumentParser):
    """Answers a mistake with one message, where argparse would print every option."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(
            allow_abbrev=False, formatter_class=RawDescriptionHelpFormatter, **settings
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.rstrip('.')}\nSee: {self.prog} --help")

    def _check_value(self, action: Action, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            self.error(f"there is no {action.dest} {value!r}. {suggest(value, action.choices)}")

    def refuse(self, unknown: Sequence[str]) -> NoReturn:
        word = unknown[0]
        if not word.startswith("-"):
            self.error(
                f"no option takes {word!r}. Files go first, and a name with spaces in quotes"
            )
        word = word.partition("=")[0]
        self.error(f"there is no option {word}. {suggest(word, self._option_string_actions)}")


def parse(argv: Sequence[str] | None) -> Namespace:
    parser = Parser(
        prog="eloforge",
        description="Ratings, odds and reports from a file of results.",
        epilog=EXAMPLES,
    )
    parser.add_argument("--version", action="version", version=f"eloforge {__version__}")
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for describe in rate, predict, evaluate, tune, sweep, leaderboard, report, demo:
        summary, _, details = (describe.__doc__ or "").partition("\n")
        name = describe.__name__
        command = commands.add_parser(
            name, help=summary, description=summary, epilog=textwrap.dedent(details).strip()
        )
        command.usage = "%(prog)s FILE... [options]"
        describe(command)
    argv = sys.argv[1:] if argv is None else argv
    args, unknown = parser.parse_known_args(argv or ["--help"])
    if unknown or args.command is None:
        commands.choices.get(args.command, parser).refuse(unknown or argv)
    return args


def rate(parser: Parser) -> None:
    """Rate results, and print the leaderboard.

    examples:
      eloforge rate games.csv --a white --b black --score result --time date --save club.elo
      eloforge rate this_week.csv --a white --b black --score result --time date \\
          --start club.elo --save club.elo
      eloforge rate ladder.xlsx --winner winner --loser loser --k-factor 32 --output ladder.csv
    """
    options.results(parser)
    options.model(parser)
    add = options.standings(parser)
    add("--as-of", metavar="TIME", help="the ratings as they stood then")
    add("--context", **VALUES, help="adds the skills for these values, as in surface=Clay")
    add = options.output(parser)
    add("--save", metavar="FILE", help="writes the ratings, for predict and --start")


def predict(parser: Parser) -> None:
    """Give the odds of one match, or of a file of fixtures.

    examples:
      eloforge predict atp.elo "Rafael Nadal" "Roger Federer"
      eloforge predict league.elo Arsenal Chelsea --values home=1
      eloforge predict league.elo --fixtures next_week.csv --a home_team --b away_team

    With --score or --points, only the rows that have no result are forecast.
    With two names, --time is the date of the match.
    """
    parser.usage = "%(prog)s RATINGS (A B | --fixtures FILE...) [options]"
    parser.add_argument("ratings", metavar="RATINGS", help="a file that rate wrote with --save")
    parser.add_argument("sides", nargs="*", metavar="A B", help="the names of the two sides")
    parser.add_argument("--fixtures", dest="files", metavar="FILE", **SEVERAL)
    options.columns(parser)
    options.output(parser)


def evaluate(parser: Parser) -> None:
    """Score a model's forecasts, each made before its match.

    examples:
      eloforge evaluate atp/ --dataset tennis --preset tennis_538 --since 2015 --by surface
      eloforge evaluate nfl.csv --a team1 --b team2 --score result1 --against elo_prob1
    """
    options.results(parser)
    options.model(parser)
    options.window(parser)
    group = parser.add_argument_group("in place of the overall metrics")
    group.add_argument("--by", **COLUMN, help="the metrics for each value of this column")
    add = group.add_mutually_exclusive_group()
    add.add_argument("--calibration", **SWITCH, help="what happened after each size of forecast")
    add.add_argument("--forecasts", **SWITCH, help="each match with its forecast and ratings")
    add.add_argument(
        "--against",
        **SEVERAL,
        metavar="RIVAL",
        help="differences from rivals: model files, presets, or columns of forecasts",
    )
    options.output(parser)


def tune(parser: Parser) -> None:
    """Find the parameters that forecast best.

    examples:
      eloforge tune games.csv --winner w --loser l --time date --until 2024 --save model.json
      eloforge tune games.csv --winner w --loser l --decay 250 5 0.4 --params k_factor.a=50:500
    """
    options.results(parser)
    options.model(parser, resumes=False)
    options.window(parser)
    options.search(parser)(
        "--params",
        **SEVERAL,
        type=arguments.name_or_range,
        metavar="NAME[=LOW:HIGH]",
        help="the parameters to tune; by default, all",
    )
    options.output(parser)


def sweep(parser: Parser) -> None:
    """Score many sets of parameters, and list the best first.

    examples:
      eloforge sweep games.csv --winner w --loser l --grid k_factor=10,20,30,40
      eloforge sweep atp/ --dataset tennis --preset tennis_538 --since 2010 --until 2014 \\
          --sample k_factor.a=0:2 k_factor.c=0:1 --n 5000 --ensemble 50 --save best.json
    """
    options.results(parser)
    options.model(parser, resumes=False)
    options.window(parser)
    group = parser.add_argument_group("the sets (by default, a sample of every parameter)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--grid", **SEVERAL, type=arguments.named_numbers, metavar="NAME=X,Y,...")
    add("--sample", **SEVERAL, type=arguments.named_range, metavar="NAME=LOW:HIGH[:log]")
    group.add_argument("--n", **COUNT, help="how many sets to sample; by default 1000")
    group.add_argument("--method", choices=["uniform", "log-uniform", "sobol"])
    add = options.search(parser)
    add("--ensemble", **COUNT, help="--save writes an ensemble of the best N")
    add("--dtype", choices=["float64", "float32"], help="float32 is about twice as fast")
    options.output(parser)


def leaderboard(parser: Parser) -> None:
    """Rank things that do not change, with intervals, whatever the order of the rows.

    examples:
      eloforge leaderboard votes.csv --a left --b right --score winner \\
          --labels left=1 right=0 tie=0.5 --cluster prompt --position-bias
    """
    options.results(parser)
    add = parser.add_argument_group("the fit").add_argument
    add("--intervals", choices=["bootstrap", "sandwich", "none"], help="by default bootstrap")
    add("--resamples", **COUNT, help="by default 1000")
    add("--level", **NUMBER, metavar="SHARE", help="of the intervals; by default 0.95")
    add("--cluster", **COLUMN, help="resamples whole prompts or voters")
    add("--position-bias", **SWITCH, help="fits side a's advantage")
    add("--anchor", metavar="NAME", help="who is rated --initial; by default the mean is")
    options.scale_and_regressors(add)
    add("--seed", **WHOLE, help="by default 0")
    add("--threads", **COUNT, help="by default, one for each core")
    options.output(parser)("--weights", **SWITCH, help="the regressors' table, not the ratings'")


def report(parser: Parser) -> None:
    """Write one web page: leaderboard, histories, forecast quality and the model.

    examples:
      eloforge report games.csv --a white --b black --score result --time date \\
          --title "Club ladder" --output ladder.html
    """
    options.results(parser)
    options.model(parser)
    options.window(parser)
    options.standings(parser)("--top", **COUNT, help="only the first N; by default 50")
    add = parser.add_argument_group("output").add_argument
    add("--title", metavar="TEXT")
    add("--output", "-o", metavar="FILE", default="report.html", help="by default %(default)s")
    options.force(add)


def demo(parser: Parser) -> None:
    """Rate, sweep and rank a synthetic league. It needs no file.

    examples:
      eloforge demo
      eloforge demo --output league.csv
    """
    parser.usage = "%(prog)s [options]"
    parser.add_argument("--seed", **WHOLE, help="of the league; by default 0")
    parser.add_argument("--output", "-o", metavar="FILE", help="writes the league's matches as CSV")
    options.force(parser.add_argument)
