//! How far one result moves a rating.

mod decay;
mod kalman;
mod steps;

use serde::Deserialize;

pub use self::kalman::Kalman;
use super::{Param, Params};
use crate::math::Real;

#[derive(Clone, Deserialize)]
#[serde(tag = "kind")]
pub enum KRule {
    Kalman(Kalman),
    #[serde(untagged)]
    Schedule(Schedule),
}

/// K as a function of the number of matches played.
#[derive(Clone, Deserialize)]
#[serde(tag = "kind")]
pub enum Schedule {
    Constant { k: Param },
    Decay(decay::Decay),
    Steps(steps::Steps),
}

impl Schedule {
    #[inline(always)]
    pub fn k<R: Real>(&self, p: &Params<R>, played: u32) -> R {
        match self {
            Self::Constant { k } => p[*k],
            Self::Decay(rule) => rule.k(p, played),
            Self::Steps(rule) => rule.k(p, played),
        }
    }

    /// The number of matches from which K no longer changes.
    pub fn settles_at(&self) -> u32 {
        if matches!(self, Self::Constant { .. }) { 0 } else { u32::MAX }
    }
}
