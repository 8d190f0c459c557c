use serde::Deserialize;

use crate::math::Real;
use crate::model::{Param, Params};

/// The first K, then each further one from its number of matches on.
#[derive(Clone, Deserialize)]
pub struct Steps {
    k: Vec<Param>,
    after: Vec<Param>,
}

impl Steps {
    #[inline(always)]
    pub fn k<R: Real>(&self, p: &Params<R>, played: R) -> R {
        let mut k = p[self.k[0]];
        for (&next, &after) in self.k[1..].iter().zip(&self.after) {
            k = R::select(played.lt(p[after]), k, p[next]);
        }
        k
    }
}
