//! Inputs that shift a forecast, with weights that are learnt or fixed.

use serde::Deserialize;

use super::k_factor::Schedule;
use super::{Input, Param, Params};
use crate::math::Real;

/// An input with a fixed weight.
#[derive(Clone, Deserialize)]
pub struct Term {
    pub input: Input,
    pub weight: Param,
    /// Whether it adds to both sides' goals, and not to the gap between them.
    pub pace: bool,
    /// The parameter to lower if this term makes the model diverge.
    pub parameter: String,
}

/// An input whose weight is learnt.
#[derive(Clone, Deserialize)]
pub struct Regressor {
    /// Its column among the regressors of all the models that run together.
    pub column: usize,
    pub input: Input,
    pub pace: bool,
    pub initial: Param,
    pub k_factor: Schedule,
    pub penalty: Option<Penalty>,
    pub parameter: String,
}

#[derive(Clone, Copy, Deserialize)]
pub enum Penalty {
    L1(Param),
    L2(Param),
}

impl Penalty {
    /// d/dw of λ|w| or of λw².
    #[inline(always)]
    pub fn gradient<R: Real>(self, p: &Params<R>, weight: R) -> R {
        match self {
            Self::L1(lambda) => p[lambda] * weight.sign(),
            Self::L2(lambda) => (p[lambda] + p[lambda]) * weight,
        }
    }
}
