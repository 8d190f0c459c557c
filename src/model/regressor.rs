//! Columns that shift a forecast, with weights that are learnt or fixed.

use serde::Deserialize;

use super::k_factor::Schedule;
use super::{Param, Params};
use crate::math::Real;

/// Where a row's value comes from.
#[derive(Clone, Copy, Deserialize)]
pub enum Source {
    Column(usize),
    Feature(usize),
}

/// A value with a fixed weight.
#[derive(Clone, Deserialize)]
pub struct Term {
    pub source: Source,
    pub weight: Param,
    pub pace: bool,
    pub culprit: String,
}

/// A value whose weight is learnt.
#[derive(Clone, Deserialize)]
pub struct Regressor {
    /// Its column among the regressors of all the models that run together.
    pub column: usize,
    pub source: Source,
    pub pace: bool,
    pub initial: Param,
    pub k_factor: Schedule,
    pub penalty: Option<Penalty>,
    pub culprit: String,
}

#[derive(Clone, Copy, Deserialize)]
pub enum Penalty {
    L1(Param),
    L2(Param),
}

impl Penalty {
    /// The penalty's pull on a weight: d/dw of λ|w| or of λw².
    #[inline(always)]
    pub fn pull<R: Real>(self, p: &Params<R>, weight: R) -> R {
        match self {
            Self::L1(lambda) => p[lambda] * weight.sign(),
            Self::L2(lambda) => (p[lambda] + p[lambda]) * weight,
        }
    }
}
