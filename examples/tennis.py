"""Hong Suh's "A Generalized Elo System for Tennis Players" (2020), redone.

    python examples/tennis.py tennis_atp/ --figures figures/

The folder is your copy of github.com/JeffSackmann/tennis_atp (CC BY-NC-SA 4.0), with the seasons
1980 to 2019. The study scores FiveThirtyEight's K(n) = a / (b + n)^c, tries 5,000 random choices of
a, b and c on 2010-2013, and averages the forecasts of the best 50 on later seasons.

These figures are true means. The article's are a little lower, as its code divides each sum by the
number of matches in the season before: 2,944 in place of 2,901 for 2014.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

import eloforge as ef

METRICS = "log_loss", "accuracy", "brier"
SETS, BEST, SEED = 5_000, 50, 5222020


def seasons(folder, first, last):
    """As the study reads them: players by name, and every row in file order."""
    files = [folder / f"atp_matches_{year}.csv" for year in range(first, last + 1)]
    return ef.datasets.tennis(files, ids="name", order="file")


def during(matches, first, last):
    season = np.asarray(matches.data["season"])
    return (first <= season) & (season <= last)


def random_sets():
    """The study's own draws."""
    a, b, c = np.random.RandomState(SEED).random_sample((3, SETS))
    return {"k_factor.a": 2 * a, "k_factor.b": 3 * b + 2, "k_factor.c": c}


def print_table(title, rows):
    print(f"\n{title:<44}{'matches':>8}", *(f"{name:>9}" for name in METRICS))
    for name, metrics in rows.items():
        print(f"  {name:<42}{metrics.n:>8,}", *(f"{getattr(metrics, m):9.6f}" for m in METRICS))


def study(folder):
    model = ef.presets.tennis_538()
    short, everything = seasons(folder, 2013, 2014), seasons(folder, 1980, 2019)
    tests = {"2014": during(everything, 2014, 2014), "2015-2019": during(everything, 2015, 2019)}
    run = model.replay(everything)
    rows = {"from 2013, on 2014": model.replay(short).metrics(where=during(short, 2014, 2014))}
    rows |= {f"from 1980, on {name}": run.metrics(where=mask) for name, mask in tests.items()}
    print_table("FiveThirtyEight's K(n)", rows)

    training = seasons(folder, 1990, 2013)
    scored = during(training, 2010, 2013)
    found = ef.sweep(model, training, random_sets(), where=scored)
    reference, best = model.replay(training).metrics(where=scored), found.best()
    label = "the best: a = {:.3f}, b = {:.3f}, c = {:.3f}".format(
        *(best.params[name] for name in found.params)
    )
    rows = {"FiveThirtyEight's": reference, label: best.replay(training).metrics(where=scored)}
    print_table(f"{SETS:,} random sets, from 1990, on 2010-2013", rows)

    runs = {metric: found.top(BEST, by=metric).replay(everything) for metric in METRICS}
    for name, mask in tests.items():
        rows = {f"best {BEST} by {metric}": runs[metric].metrics(where=mask) for metric in runs}
        rows["FiveThirtyEight's"] = run.metrics(where=mask)
        print_table(f"Ensembles, from 1980, on {name}", rows)
    return found, reference, runs["log_loss"], tests["2015-2019"]


def draw(folder, found, reference, ensemble_run, tested):
    from matplotlib.figure import Figure

    def panels(count):
        return Figure((4.4 * count, 4), layout="constrained").subplots(1, count)

    figures = {name: panels(3) for name in ("metrics", "pairs", "k_curves")}
    for ax, metric in zip(figures["metrics"], METRICS, strict=True):
        ef.plot.sweep(found, by=metric, reference={"FiveThirtyEight": reference}, ax=ax)
    for ax, pair in zip(figures["pairs"], itertools.combinations(found.params, 2), strict=True):
        ef.plot.pairs(found, *pair, top=BEST, ax=ax)
    for ax, metric in zip(figures["k_curves"], METRICS, strict=True):
        best = found.top(BEST, by=metric)
        ef.plot.k_curves({f"Best {BEST} by {metric}": best, "FiveThirtyEight": found.model}, ax=ax)
    figures["ensemble"] = left, right = panels(2)
    ef.plot.calibration(ensemble_run, where=tested, ax=left)
    ef.plot.leaderboard(ensemble_run.ratings.table(scale=400, initial=1500), top=12, ax=right)

    folder.mkdir(parents=True, exist_ok=True)
    for name, axes in figures.items():
        axes[0].figure.savefig(folder / f"{name}.png", dpi=110)
    print(f"\nWrote {len(figures)} figures to {folder}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="with atp_matches_1980.csv to 2019")
    parser.add_argument("--figures", type=Path, metavar="FOLDER", help="needs matplotlib")
    args = parser.parse_args()
    try:
        results = study(args.folder)
    except (FileNotFoundError, ef.InputError) as error:
        raise SystemExit(str(error)) from None
    if args.figures:
        draw(args.figures, *results)


if __name__ == "__main__":
    main()
