use serde::Deserialize;

use crate::math::Real;
use crate::model::{Param, Params};

/// K is the skill's variance, which grows with idle time and shrinks with play.
#[derive(Clone, Copy, Deserialize)]
pub struct Kalman {
    /// A newcomer's standard deviation.
    sd: Param,
    /// The standard deviation of one day's change.
    drift: Param,
}

impl Kalman {
    #[inline(always)]
    pub fn first_variance<R: Real>(self, p: &Params<R>) -> R {
        p[self.sd] * p[self.sd]
    }

    #[inline(always)]
    pub fn variance_per_day<R: Real>(self, p: &Params<R>) -> R {
        p[self.drift] * p[self.drift]
    }
}
