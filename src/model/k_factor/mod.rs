//! How far one result moves a rating.

mod decay;
mod steps;

use serde::Deserialize;

use super::{Kalman, Param, Params};
use crate::math::Real;

#[derive(Clone, Deserialize)]
#[serde(tag = "kind")]
pub enum KRule {
    Kalman(Kalman),
    #[serde(untagged)]
    Schedule(Schedule),
}

/// Each rule is a struct with a method `k`, named as its Python class is.
macro_rules! schedules {
    ($($file:ident::$rule:ident),+) => {
        /// K as a function of the number of matches played.
        #[derive(Clone, Deserialize)]
        #[serde(tag = "kind")]
        pub enum Schedule {
            Constant { k: Param },
            $($rule($file::$rule)),+
        }

        impl Schedule {
            #[inline(always)]
            pub fn k<R: Real>(&self, p: &Params<R>, played: R) -> R {
                match self {
                    Self::Constant { k } => p[*k],
                    $(Self::$rule(rule) => rule.k(p, played)),+
                }
            }
        }
    };
}

schedules!(decay::Decay, steps::Steps);

impl Schedule {
    /// The number of matches from which K no longer changes.
    #[inline(always)]
    pub fn settles_at(&self) -> u32 {
        if matches!(self, Self::Constant { .. }) { 0 } else { u32::MAX }
    }
}
