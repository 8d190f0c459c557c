"""The fitted presets. Each loop builds its own features, and gives the preset's forecasts.

A function here takes a preset and its matches, and returns one that replays them. That returns
the forecasts in playing order. The input row of each comes with it.
"""

import math
from collections import namedtuple
from collections.abc import Callable

import numba
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import eloforge as ef

Rival = tuple[Callable[[], np.ndarray], np.ndarray]

POINT, LN2 = math.log(10) / 400, math.log(2)
SURFACES = ["Hard", "Clay", "Grass", "Carpet"]
POOL_AND_FORECAST = "newcomers.offset", "newcomers.rate", "temperature", "shrinkage"
RECIPROCALS = 1 / np.arange(1, 1000)
# All of fastmath but its assumption that there is no NaN, which marks a missing margin.
compiled = numba.njit(fastmath={"contract", "reassoc", "arcp", "nsz", "afn"}, error_model="numpy")

Kalman = namedtuple("Kalman", "variance growth")
Form = namedtuple("Form", "variance settled decay")


def _kalman(params: dict, rule: str) -> Kalman:
    return Kalman(*((POINT * params[f"{rule}.{name}"]) ** 2 for name in ("sd", "drift")))


def _form(params: dict) -> Form:
    first, growth = _kalman(params, "skills.form.k_factor")
    decay = LN2 / params["skills.form.half_life"]
    return Form(first, growth / (2 * decay), decay)


def _weights(params: dict, *terms: str) -> tuple[float, ...]:
    return tuple(POINT * params.get(f"terms.{name}.weight", 0) for name in terms)


def _values(params: dict, *names: str) -> tuple[float, ...]:
    return tuple(float(params.get(name, 0)) for name in names)


def _numbers(column: pa.ChunkedArray) -> np.ndarray:
    whole = column.cast(pa.int32()) if pa.types.is_date(column.type) else column
    return np.array(whole.cast(pa.float64()))


def _sides(table: pa.Table, a: str, b: str) -> tuple[np.ndarray, int]:
    entities, codes = np.unique([table[a], table[b]], return_inverse=True)
    return codes.reshape(2, -1).T.astype(np.uint32, order="C"), len(entities)


@compiled
def _kalman_step(gap, variance, score, g, h):
    """The step and the fall in variance, for each unit of variance and of its square.

    They are from the result, by matching moments, and from a margin with this g and h.
    """
    k = 1 / math.sqrt(1 + math.pi / 8 * variance)
    expected = 1 / (1 + math.exp(-k * gap))
    fall = k * k * expected * (1 - expected)
    left = 1 - fall * variance
    damping = 1 / (1 + left * h * variance)
    return (k * (score - expected) + left * g) * damping, (fall + left * h) * damping


def nfl(model: ef.Elo, games: pa.Table) -> Rival:
    p = model.params
    values = _values(p, "margin.weight", "margin.slope", "margin.cap", "season.revert")
    day, season, home = (_numbers(games[name]) for name in ("date", "season", "home"))
    margin = _numbers(games["points_a"]) - _numbers(games["points_b"])
    arguments = _kalman(p, "k_factor"), *_weights(p, "home"), *values, *_sides(games, "a", "b")
    assert p["shrinkage"] == 0
    return lambda: _nfl(*arguments, day, season, home, margin), np.arange(len(games))


@compiled
def _nfl(skill, advantage, weight, slope, cap, revert, sides, teams, day, season, home, margin):
    # Each team's mean, variance, last day and last season.
    state, forecast = np.zeros((teams, 4)), np.empty(len(day))
    state[:, 1], slope = -1, slope / POINT
    for row in range(len(day)):
        a, b = sides[row, 0], sides[row, 1]
        for team in a, b:
            if state[team, 1] < 0:
                state[team, 1] = skill.variance
            else:
                state[team, 1] += skill.growth * (day[row] - state[team, 2])
                if state[team, 3] != season[row]:
                    state[team, 0] *= 1 - revert
            state[team, 2], state[team, 3] = day[row], season[row]
        gap, v = state[a, 0] - state[b, 0] + advantage * home[row], state[a, 1] + state[b, 1]
        forecast[row] = 1 / (1 + math.exp(-gap))
        score = 0.5 + 0.5 * np.sign(margin[row])
        capped = cap - 2 * cap / (math.exp(2 * margin[row] / cap) + 1)
        g, h = _kalman_step(gap, v, score, weight * (capped - slope * gap), weight * slope)
        for team, step in (a, g), (b, -g):
            state[team, 0] += state[team, 1] * step
            state[team, 1] *= 1 - state[team, 1] * h
    return forecast


def football(model: ef.Elo, games: pa.Table) -> Rival:
    p = model.params
    skills = _kalman(p, "k_factor"), _form(p), _kalman(p, "outcome.pace_k_factor")
    terms = _weights(p, "home", "home_pace", "friendly_pace", "experience", "forecast_experience")
    rest = _values(p, "outcome.rate", "terms.friendly.weight", *POOL_AND_FORECAST)
    columns = games["date"], games["home"], pc.equal(games["tournament"], "Friendly")
    rows = np.column_stack([*map(_numbers, (*columns, games["points_a"], games["points_b"]))])
    arguments = *skills, terms, rest, *_sides(games, "a", "b"), rows
    return lambda: _football(*arguments), np.arange(len(games))


@compiled
def _football(skill, form, openness, terms, rest, sides, teams, rows):
    advantage, home_pace, friendly_pace, learnt, unlearnt = terms
    rate, closer, offset, pool_rate, temperature, shrinkage = rest
    # The mean and variance of strength, form and pace; the last day; the matches played; and the
    # experience on that day, which leaves out that day's matches.
    state, forecast, pool = np.zeros((teams, 9)), np.empty(len(rows)), 0.0
    state[:, 1], state[:, 3], state[:, 5] = skill.variance, form.variance, openness.variance
    for row in range(len(rows)):
        day, home, friendly = rows[row, 0], rows[row, 1], rows[row, 2]
        a, b = sides[row, 0], sides[row, 1]
        for team in a, b:
            idle = day - state[team, 6]
            if not state[team, 7]:
                state[team, 0] = pool + POINT * offset
            elif idle:
                kept = math.exp(-form.decay * idle)
                state[team, 1] += skill.growth * idle
                state[team, 2] *= kept
                state[team, 3] = form.settled + (state[team, 3] - form.settled) * kept * kept
                state[team, 5] += openness.growth * idle
                state[team, 8] = math.log(1 + state[team, 7])
            state[team, 6] = day
            state[team, 7] += 1
        experience, slope = state[a, 8] - state[b, 8], 1 + closer * friendly
        gap = state[a, 0] + state[a, 2] - state[b, 0] - state[b, 2]
        gap += advantage * home + learnt * experience
        v = state[a, 1] + state[a, 3] + state[b, 1] + state[b, 3]
        pace = state[a, 4] + state[b, 4] + home_pace * home + friendly_pace * friendly
        level = rate * math.exp(pace)
        shown = slope * (gap / temperature + unlearnt * experience) / math.sqrt(1 + shrinkage * v)
        edge = math.exp(shown / 2)
        forecast[row] = _expected_score(level * edge, level / edge)

        edge = math.exp(slope * gap / 2)
        mean_a, mean_b = level * edge, level / edge
        more_a, more_b = rows[row, 3] - mean_a, rows[row, 4] - mean_b
        h = mean_a + max(more_a, 0) / 2 + mean_b + max(more_b, 0) / 2
        h_gap = h * slope * slope / 4
        damping, pace_damping = 1 / (1 + h_gap * v), 1 / (1 + h * (state[a, 5] + state[b, 5]))
        g = slope * (more_a - more_b) / 2 * damping
        pool += pool_rate * ((state[a, 0] + state[b, 0]) / 2 - pool)
        for team, step in (a, g), (b, -g):
            for mean in 0, 2:
                state[team, mean] += state[team, mean + 1] * step
                state[team, mean + 1] *= 1 - state[team, mean + 1] * h_gap * damping
            state[team, 4] += state[team, 5] * (more_a + more_b) * pace_damping
            state[team, 5] *= 1 - state[team, 5] * h * pace_damping
    return forecast


@compiled
def _expected_score(mean_a, mean_b):
    """P(win) + P(draw) / 2, summed over the weaker side's goals, whose tail is the shorter.

    The correction for low scores moves as much from a win as from a loss, so it drops out.
    """
    weaker, stronger = min(mean_a, mean_b), max(mean_a, mean_b)
    ours, theirs, fewer, score = math.exp(-weaker - stronger), 1.0, 0.0, 0.0
    for reciprocal in RECIPROCALS:
        term = ours * (fewer + theirs / 2)
        score, fewer = score + term, fewer + theirs
        if term < 1e-13 * score:
            break
        ours, theirs = ours * (weaker * reciprocal), theirs * (stronger * reciprocal)
    return score if mean_a < mean_b else 1 - score


def tennis(model: ef.Elo, matches: ef.Matches) -> Rival:
    """Either variant. The results-only one is compiled without what it lacks."""
    p, keys = model.params, ["tourney_date", "tourney_id", "round_order", "match_num"]
    full, data = "terms.age.weight" in p, matches.data
    when = pa.table({name: data[name] for name in keys[:3]} | {keys[3]: data.numbers(keys[3])})
    order = np.asarray(pc.sort_indices(when, [(key, "ascending") for key in keys]))

    def column(name: str) -> np.ndarray:
        return _numbers(data[name].take(order))

    def both(name: str) -> np.ndarray:
        return np.nan_to_num(np.column_stack([column(f"winner_{name}"), column(f"loser_{name}")]))

    ids = pa.table({name: data[name].take(order) for name in ("winner_id", "loser_id")})
    sides, players = _sides(ids, *ids.column_names)
    surfaces = pc.index_in(data["surface"].cast(pa.string()), pa.array(SURFACES))
    transfer = np.array(
        [_values(p, *(f"skills.surface.transfer.{x}.{y}" for x in SURFACES)) for y in SURFACES]
    )
    known = "youth", "home", "log_rank", "age", "qualifier", "wildcard"
    career = "experience", "forecast_experience", "retired", "activity", "surface_activity"
    year = "matches_this_year" if full else "games_this_year"
    soft = "margin.games_margin" if full else "margin"
    margins = (
        f"{soft}.base",
        f"{soft}.slope",
        *(f"margin.serve_margin.{x}" for x in ("weight", "slope")),
    )
    arguments = (
        *(_kalman(p, "k_factor"), _form(p), _kalman(p, "skills.surface.k_factor"), transfer),
        _weights(p, *career, year, "time_off"),
        _weights(p, *known),
        _values(p, "terms.best_of_5.weight", *margins, *POOL_AND_FORECAST),
        *(sides, players, np.array(surfaces.fill_null(-1))[order]),
        (column("weight") > 0) & (sides[:, 0] != sides[:, 1]),
        *map(column, ("tourney_date", "best_of_5", "games_margin", "serve_margin")),
        np.column_stack([both(name) @ [1, -1] for name in known]),
        *map(both, ("retired", "games")),
    )
    loop = _tennis(full)
    return lambda: loop(*arguments), order


def _tennis(full: bool) -> Callable[..., np.ndarray]:
    @compiled
    def loop(
        skill, form, surface, transfer, career, weights, rest, sides, players, court, rated, day,
        best_of_5, games_margin, serve_margin, known, retired, games,
    ):  # fmt: skip
        five_sets, base, soft, serve_weight, serve_slope = rest[:5]
        offset, pool_rate, temperature, shrinkage = rest[5:]
        # The mean and variance of class and of form; activity over a month and over a year;
        # whether the last match was given up; its day; and the matches played.
        state, now = np.zeros((players, 9)), np.empty((2, 8))
        # On each surface: the mean, the variance, activity and the last day.
        courts, forecast, pool = np.zeros((players, 4, 4)), np.empty(len(day)), 0.0
        state[:, 1], state[:, 3], courts[:, :, 1] = skill.variance, form.variance, surface.variance
        for row in range(len(day)):
            on, gap, shown, v = court[row], 0.0, 0.0, 0.0
            if full:
                gap = weights[0] * known[row, 0] + weights[1] * known[row, 1]
                for at in range(2, 6):
                    shown += weights[at] * known[row, at]
            for side, sign in (0, 1.0), (1, -1.0):
                who = sides[row, side]
                mean, idle = state[who, 0], day[row] - state[who, 7]
                if not state[who, 8]:
                    mean, idle = pool + POINT * offset, 0.0
                kept, month, year, time_off = 1.0, state[who, 4], state[who, 5], 0.0
                if idle:
                    kept, time_off = math.exp(-form.decay * idle), math.log(1 + idle / 180)
                    month *= math.exp(-LN2 / 30 * idle)
                    year *= math.exp(-LN2 / 365 * idle)
                now[side, 0], now[side, 1] = mean, state[who, 1] + skill.growth * idle
                now[side, 2] = state[who, 2] * kept
                now[side, 3] = form.settled + (state[who, 3] - form.settled) * kept * kept
                now[side, 4], now[side, 5] = month, year
                experience = math.log(1 + state[who, 8])
                strength = mean + now[side, 2] + career[0] * experience
                extra = career[1] * experience + career[2] * state[who, 6] + career[3] * month
                extra += career[5] * year + career[6] * time_off
                v += now[side, 1] + now[side, 3]
                if on >= 0:
                    activity = courts[who, on, 2]
                    idle = day[row] - courts[who, on, 3] if activity else 0.0
                    if idle:
                        activity *= math.exp(-LN2 / 30 * idle)
                    now[side, 6] = courts[who, on, 1] + surface.growth * idle
                    now[side, 7] = activity
                    strength += courts[who, on, 0]
                    for source in range(2):
                        strength += transfer[on, source] * courts[who, source, 0]
                    extra, v = extra + career[4] * activity, v + now[side, 6]
                gap, shown = gap + sign * strength, shown + sign * extra
            slope = 1 + five_sets * best_of_5[row]
            shown = slope * (gap / temperature + shown) / math.sqrt(1 + shrinkage * v)
            forecast[row] = 1 / (1 + math.exp(-shown))
            if not rated[row]:
                continue

            gap, margin = slope * gap, games_margin[row]
            score = 1.0 if math.isnan(margin) else 0.5 + base + soft * margin
            g, h = 0.0, 0.0
            if full and not math.isnan(serve_margin[row]):
                g = serve_weight * (serve_margin[row] - serve_slope / POINT * gap)
                h = serve_weight * serve_slope / POINT
            g, h = _kalman_step(gap, slope * slope * v, score, g, h)
            g, h = g * slope, h * slope * slope
            pool += pool_rate * ((now[0, 0] + now[1, 0]) / 2 - pool)
            for side, step in (0, g), (1, -g):
                who = sides[row, side]
                for at in 0, 2:
                    state[who, at] = now[side, at] + now[side, at + 1] * step
                    state[who, at + 1] = now[side, at + 1] * (1 - now[side, at + 1] * h)
                state[who, 4] = now[side, 4] + 1
                state[who, 5] = now[side, 5] + (1 if full else games[row, side])
                state[who, 6], state[who, 7] = retired[row, side], day[row]
                state[who, 8] += 1
                if on >= 0:
                    courts[who, on, 0] += now[side, 6] * step
                    courts[who, on, 1] = now[side, 6] * (1 - now[side, 6] * h)
                    courts[who, on, 2], courts[who, on, 3] = now[side, 7] + 1, day[row]
        return forecast

    return loop
