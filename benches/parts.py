"""For each part of a model: a single replay's time per row, against a sweep's per row and set."""

import argparse

import numpy as np
from harness import best_times, duration, random_pairs

import eloforge as ef

GOAL = 5
PLAYERS = 2_000
SURFACE = ef.Skill("surface", context="surface")
CARRIED = ef.Skill("surface", context="surface", transfer={0: {1: 0.5}, 1: {0: 0.5, 2: 0.2}})
TEAMS = {"a": ["a", "partner_a"], "b": ["b", "partner_b"]}

# Each part's model, and any roles that it needs of the matches.
PARTS = {
    "constant K": (ef.Elo(), {}),
    "Decay": (ef.Elo(k_factor=ef.Decay(250, 5, 0.4)), {}),
    "Steps": (ef.Elo(k_factor=ef.Steps([40, 20], after=[30])), {}),
    "Kalman": (ef.Elo(k_factor=ef.Kalman()), {}),
    "context": (ef.Elo(skills=[SURFACE]), {}),
    "transfer": (ef.Elo(skills=[CARRIED]), {}),
    "form": (ef.Elo(skills=[ef.Skill("form", half_life=80)]), {}),
    "Probit": (ef.Elo(outcome=ef.Probit()), {}),
    "Poisson": (ef.Elo(k_factor=5, outcome=ef.Poisson()), {"score": "goals_a"}),
    "Draws": (ef.Elo(outcome=ef.Draws()), {"score": None}),
    "Goals": (ef.Elo(outcome=ef.Goals(low_score=-0.1)), {"score": None}),
    "MarginMultiplier": (ef.Elo(margin=ef.MarginMultiplier()), {}),
    "SoftScore": (ef.Elo(margin=ef.SoftScore(base=0.2, slope=0.1)), {}),
    "GaussianMargin": (ef.Elo(margin=ef.GaussianMargin(weight=0.1, slope=0.004, cap=3)), {}),
    "Season": (ef.Elo(season=ef.Season()), {}),
    "idle decay": (ef.Elo(half_life=1000), {}),
    "Newcomers": (ef.Elo(newcomers=ef.Newcomers(offset=-50)), {}),
    "Regressor": (ef.Elo(regressors=[ef.Regressor("home", k_factor=1)]), {}),
    "Term": (ef.Elo(terms=[ef.Term("home", weight=60)]), {}),
    "forecast-only": (ef.Elo(terms=[ef.Term("home", weight=60, forecast_only=True)]), {}),
    "Slope": (ef.Elo(terms=[ef.Slope("home", weight=0.3)]), {}),
    "temperature": (ef.Elo(temperature=1.2), {}),
    "Experience": (ef.Elo(terms=[ef.Term(ef.Experience(), weight=30)]), {}),
    "Activity": (ef.Elo(terms=[ef.Term(ef.Activity(), weight=10)]), {}),
    "TimeOff": (ef.Elo(terms=[ef.Term(ef.TimeOff(), weight=-10)]), {}),
    "Previous": (ef.Elo(terms=[ef.Term(ef.Previous(("goals_a", "goals_b")), weight=5)]), {}),
    "periods": (ef.Elo(), {"period": "day"}),
    "teams": (ef.Elo(), TEAMS),
}


def columns(rows: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    a, b, won = random_pairs(rows, PLAYERS)
    partner_a, partner_b, _ = random_pairs(rows, PLAYERS, seed=1)
    day = np.arange(rows) // 30
    return {
        **{"a": a, "b": b, "partner_a": PLAYERS + partner_a, "partner_b": PLAYERS + partner_b},
        **{"won": won, "day": day, "season": day // 365},
        "goals_a": random.poisson(0.8 + 1.2 * won),
        "goals_b": random.poisson(2 - 1.2 * won),
        "surface": random.integers(3, size=rows),
        "home": random.integers(2, size=rows),
    }


def matches_for(part: str, data: object) -> ef.Matches:
    usual = {"a": "a", "b": "b", "score": "won", "points": ("goals_a", "goals_b"), "time": "day"}
    return ef.Matches(data, **usual | PARTS[part][1])


def measure(part: str, data: dict[str, np.ndarray], count: int, threads: int | None) -> None:
    """Both score every row. The sweep's sets vary each tunable parameter of the model."""
    model, matches = PARTS[part][0], matches_for(part, data)
    sets = {name: model.params[name] * np.linspace(1, 0.5, count) for name in model.bounds}

    def swept() -> float:
        return ef.sweep(model, matches, sets, threads=threads).table["log_loss"][0].as_py()

    def replayed() -> float:
        return model.replay(matches).metrics().log_loss

    # The first set is the model itself.
    np.testing.assert_allclose(swept(), replayed(), rtol=0, atol=1e-9)
    sweep_time, replay_time = np.divide(best_times(swept, replayed, rounds=3), len(matches))
    ratio = replay_time / (sweep_time / count)
    print(
        f"{part:<18} {duration(replay_time):>13} {duration(sweep_time / count):>21} {ratio:7.1f}x"
        f"   goal {GOAL}x {'met' if ratio >= GOAL else 'MISSED'}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="part", help=f"of: {', '.join(PARTS)}")
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--sets", type=int, default=512)
    parser.add_argument("--threads", type=int, help="for the sweep; by default, every core")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    data = columns(args.rows)
    print(f"{args.rows:,} rows, {args.sets:,} sets, {ef.simd_level()}")
    print(f"{'part':<18} {'replay, a row':>13} {'sweep, a row and set':>21}")
    for part in args.parts or PARTS:
        measure(part, data, args.sets, args.threads)


if __name__ == "__main__":
    main()
