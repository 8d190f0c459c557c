//! Strength is a sum of skills, and time acts on each between its matches.

use serde::Deserialize;

use super::k_factor::{KRule, Schedule};
use super::{Kalman, Param, Params};
use crate::math::{Mask, Real, exp, ln};

#[derive(Clone, Deserialize)]
pub struct Skill {
    /// Its column among the skills of all the models that run together.
    pub column: usize,
    pub roster: usize,
    /// Whether it adds to both sides' goals, and not to the gap between them.
    pub pace: bool,
    pub k_factor: KRule,
    /// ln 2 / the half-life.
    pub fade: Option<Param>,
    /// The share that counts, for each of the roster's transfers.
    pub transfer: Vec<Param>,
    /// The parameter to lower if this skill diverges.
    pub parameter: String,
}

/// What is known of one skill of one entity. Only a Kalman skill has a variance.
#[derive(Clone, Copy)]
pub struct Belief<R> {
    pub mean: R,
    pub variance: R,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Season {
    revert: Param,
    /// Where the overall skill reverts to. The others revert to 0.
    to: Param,
    /// The standard deviation of the overall skill's change between seasons.
    sd: Param,
}

/// Newcomers start at an offset from a running mean of the ratings in play.
#[derive(Clone, Copy, Deserialize)]
pub struct Newcomers {
    pub offset: Param,
    pub rate: Param,
}

impl<R: Real> Belief<R> {
    #[inline(always)]
    pub fn certain(mean: R) -> Self {
        Self { mean, variance: R::zero() }
    }

    #[inline(always)]
    pub fn faded(self, kept: R) -> Self {
        Self { mean: self.mean * kept, variance: self.variance * (kept * kept) }
    }
}

impl Skill {
    #[inline(always)]
    pub fn kalman(&self) -> Option<Kalman> {
        if let KRule::Kalman(kalman) = self.k_factor { Some(kalman) } else { None }
    }

    #[inline(always)]
    pub fn schedule(&self) -> Option<&Schedule> {
        if let KRule::Schedule(schedule) = &self.k_factor { Some(schedule) } else { None }
    }

    /// Over `days` without a match, a skill takes a random walk, pulled towards 0 if it fades.
    /// Returns the share of it that is kept, and the days of drift that are left in it.
    #[inline(always)]
    pub fn fading<R: Real>(&self, p: &Params<R>, days: R) -> (R, R) {
        let (Some(fade), true) = (self.fade, R::zero().lt(days).any()) else {
            return (R::one(), days);
        };
        let faded = p[fade] * days;
        let kept = exp(-faded);
        // (1 − e^(−2x)) / 2x, by its series where the subtraction would cancel.
        let series = faded.mul_add(faded * (2.0 / 3.0) - 1.0, R::one());
        let exact = (R::one() - kept * kept) / (faded + faded);
        let small = R::splat(if R::SINGLE { 1e-2 } else { 1e-4 });
        (kept, days * R::select(faded.lt(small), series, exact))
    }
}

impl Season {
    /// The share of a skill that is kept through this many new seasons.
    #[inline(always)]
    pub fn kept<R: Real>(self, p: &Params<R>, seasons: R) -> R {
        let (several, up_to_one) = (R::one().lt(seasons), -p[self.revert] * seasons + 1.0);
        if !several.any() {
            return up_to_one;
        }
        R::select(several, self.kept_through_several(p, seasons), up_to_one)
    }

    #[cold]
    #[inline(never)]
    fn kept_through_several<R: Real>(self, p: &Params<R>, seasons: R) -> R {
        R::vectorize(
            #[inline(always)]
            || exp(seasons * ln((-p[self.revert] + 1.0).max(R::splat(R::TINY)))),
        )
    }

    /// For the `overall` skill, `seasons` is 0 or 1.
    #[inline(always)]
    pub fn apply<R: Real>(
        self,
        p: &Params<R>,
        belief: Belief<R>,
        seasons: R,
        overall: bool,
    ) -> Belief<R> {
        let mean = belief.mean * self.kept(p, seasons);
        if !overall {
            return Belief { mean, ..belief };
        }
        Belief {
            mean: (p[self.revert] * p[self.to]).mul_add(seasons, mean),
            variance: (p[self.sd] * p[self.sd]).mul_add(seasons, belief.variance),
        }
    }
}
