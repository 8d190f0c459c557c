use serde::Deserialize;

use crate::math::{Real, exp, ln};
use crate::model::{Param, Params};

/// K(n) = a / (b + n)^c.
#[derive(Clone, Deserialize)]
pub struct Decay {
    a: Param,
    b: Param,
    c: Param,
}

impl Decay {
    #[inline(always)]
    pub fn k<R: Real>(&self, p: &Params<R>, played: R) -> R {
        p[self.a] * exp(-p[self.c] * ln(p[self.b] + played))
    }
}
