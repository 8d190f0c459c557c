//! Strength is a sum of skills, and time acts on each between its matches.

use serde::Deserialize;

use super::k_factor::{KRule, Kalman, Schedule};
use super::{Param, Params};
use crate::math::{Real, exp};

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
    /// How much counts along each of the roster's carries.
    pub transfer: Vec<Param>,
    /// The parameter to lower if this skill diverges.
    pub culprit: String,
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

impl Skill {
    pub const PLAIN: Self = Self {
        column: 0,
        roster: 0,
        pace: false,
        k_factor: KRule::Schedule(Schedule::Constant { k: Param::UNUSED }),
        fade: None,
        transfer: Vec::new(),
        culprit: String::new(),
    };

    #[inline(always)]
    pub fn kalman(&self) -> Option<Kalman> {
        if let KRule::Kalman(kalman) = self.k_factor { Some(kalman) } else { None }
    }

    #[inline(always)]
    pub fn schedule(&self) -> Option<&Schedule> {
        if let KRule::Schedule(schedule) = &self.k_factor { Some(schedule) } else { None }
    }

    /// Whether idle time changes it.
    #[inline(always)]
    pub fn ages(&self) -> bool {
        self.fade.is_some() || self.kalman().is_some()
    }

    /// The belief after `days` without a match: a random walk, pulled towards 0 if it fades.
    #[inline(always)]
    pub fn after_idling<R: Real>(&self, p: &Params<R>, belief: Belief<R>, days: f64) -> Belief<R> {
        let Belief { mut mean, mut variance } = belief;
        let mut drifting_days = R::splat(days);
        if let Some(fade) = self.fade.filter(|_| days > 0.0) {
            let faded = p[fade] * days;
            let kept = exp(-faded);
            mean = mean * kept;
            if self.kalman().is_some() {
                variance = variance * kept * kept;
                // (1 − e^(−2x)) / 2x, by its series where the subtraction would cancel.
                let series = faded.mul_add(faded * (2.0 / 3.0) - 1.0, R::one());
                let exact = (R::one() - kept * kept) / (faded + faded);
                let small = R::splat(if R::SINGLE { 1e-2 } else { 1e-4 });
                drifting_days = drifting_days * R::select(faded.lt(small), series, exact);
            }
        }
        if let Some(kalman) = self.kalman() {
            variance = kalman.variance_per_day(p).mul_add(drifting_days, variance);
        }
        Belief { mean, variance }
    }
}

impl Season {
    #[inline(always)]
    pub fn begin<R: Real>(self, p: &Params<R>, belief: Belief<R>, overall: bool) -> Belief<R> {
        let (to, sd) = if overall { (p[self.to], p[self.sd]) } else { (R::zero(), R::zero()) };
        Belief {
            mean: p[self.revert].mul_add(to - belief.mean, belief.mean),
            variance: sd.mul_add(sd, belief.variance),
        }
    }
}
