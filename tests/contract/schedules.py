"""The K rules that follow the number of matches played: an example of each, and its formula."""

from bisect import bisect_right

import eloforge as ef

SCHEDULES = {
    "decay": (ef.Decay(250, 5, 0.4), lambda k, n: k.a / (k.b + n) ** k.c),
    "steps": (ef.Steps([60, 30, 15], after=[2, 5]), lambda k, n: k.k[bisect_right(k.after, n)]),
}
FORMULAS = {type(example): formula for example, formula in SCHEDULES.values()}


def k_after(played, rule):
    return rule if isinstance(rule, int | float) else FORMULAS[type(rule)](rule, played)
