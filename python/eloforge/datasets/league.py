"""A synthetic football league, for trying things out with nothing to download."""

import numpy as np
import pyarrow as pa

from eloforge import limits
from eloforge.arrays import Floats, Rows

_FIRST_SEASON = 2015
_MOST_SEASONS = 1_000
_MOST_MATCHES = 100_000_000
_DAYS_IN_A_SEASON = 300

# Skills and home advantage are in the logarithm of a side's mean goals.
_GOALS, _HOME_ADVANTAGE, _SKILL_SD = 1.3, 0.12, 0.28
_CORRELATION_AFTER_A_YEAR = 0.8

_STEMS = "Alder Bram Cinder Dun Ember Fern Gull Hazel Iron Juni Kestrel Lark Moss Nettle Otter Pike"
_ENDINGS = "wick mouth vale moor haven gate stead"
_CLUBS = "Rovers United Athletic Town Wanderers"


def league(*, teams: int = 16, seasons: int = 10, seed: int = 0) -> pa.Table:
    """Invented teams with drifting skills, who meet home and away in each season from 2015 on.

    The columns are date, season, home_team, away_team, home_score, away_score and home, which is 1
    except in each season's last round, on neutral ground.

    Examples:
        >>> league(teams=4, seasons=2).shape
        (24, 7)
    """
    if teams < 2 or seasons < 1:
        raise ValueError(f"a league needs 2 teams and 1 season or more, not {teams} and {seasons}")
    limits.check(seasons, _MOST_SEASONS, "seasons")
    limits.check(teams * (teams - 1) * seasons, _MOST_MATCHES, "matches")
    random = np.random.default_rng(seed)

    schedule = _round_robin(teams)
    rounds = int(schedule[0, -1]) + 1
    round_no, host, guest = np.tile(schedule, seasons)
    season = np.arange(seasons).repeat(schedule.shape[1])
    skills = _drifting_skills(random, teams, rounds, seasons)
    moment, home = season * rounds + round_no, (round_no < rounds - 1).astype(np.int64)
    edge = skills[moment, host] - skills[moment, guest] + _HOME_ADVANTAGE * home

    new_year = (np.datetime64(str(_FIRST_SEASON)) + season).astype("datetime64[D]")
    names = pa.array(map(_name, range(teams)))
    return pa.table(
        {
            "date": new_year + 31 + round_no * _DAYS_IN_A_SEASON // rounds,
            "season": _FIRST_SEASON + season,
            "home_team": names.take(host),
            "away_team": names.take(guest),
            "home_score": random.poisson(_GOALS * np.exp(edge)),
            "away_score": random.poisson(_GOALS * np.exp(-edge)),
            "home": home,
        }
    )


def _round_robin(teams: int) -> Rows:
    """Three rows: each match's round, host and guest. One seat stays and the others go round it."""
    moving = teams + teams % 2 - 1
    round_no, pitch = np.indices((moving, (moving + 1) // 2)).reshape(2, -1)
    first = np.where(pitch == 0, moving, (round_no + pitch) % moving)
    pairs = np.stack([first, (round_no - pitch) % moving])
    pairs = np.where(np.where(pitch == 0, round_no, pitch) % 2, pairs, pairs[::-1])
    both_legs = np.hstack([[round_no, *pairs], [round_no + moving, *pairs[::-1]]])
    # With an odd number of teams, the seat that stays is empty and its opponent rests.
    return both_legs.compress(both_legs[1:].max(axis=0) < teams, axis=1)


def _drifting_skills(random: np.random.Generator, teams: int, rounds: int, seasons: int) -> Floats:
    """A row for each round: a random walk that is pulled back to 0, so that its spread holds."""
    kept = _CORRELATION_AFTER_A_YEAR ** (1 / rounds)
    skills = random.normal(0, _SKILL_SD, (rounds * seasons, teams))
    for moment in range(1, len(skills)):
        skills[moment] = kept * skills[moment - 1] + np.sqrt(1 - kept**2) * skills[moment]
    return skills


def _name(team: int) -> str:
    # The lists' lengths share no factor, so every combination comes up before one repeats.
    parts = [words.split() for words in (_STEMS, _ENDINGS, _CLUBS)]
    stem, ending, club = (words[team % len(words)] for words in parts)
    lap = team // np.prod([len(words) for words in parts])
    return f"{stem}{ending} {club}" + (f" {lap + 1}" if lap else "")
