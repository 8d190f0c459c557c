//! Ways to learn from how much a match was won by.

use serde::Deserialize;

use super::outcome::Evidence;
use super::{Param, Params};
use crate::math::{Real, ln, tanh};

#[derive(Clone, Deserialize)]
pub struct Margin {
    /// Side a's margin. Where it is NaN, the plain result stands.
    pub column: usize,
    pub rule: Rule,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "kind")]
pub enum Rule {
    /// FiveThirtyEight's multiplier on the step, which is smaller when the favourite wins.
    MarginMultiplier { damping: Param, autocorrelation: Param },
    /// The score becomes 0.5 ± base + slope · margin.
    SoftScore { base: Param, slope: Param },
    /// A second observation, with the mean slope · gap.
    GaussianMargin { weight: Param, slope: Param, cap: Option<Param> },
}

impl Rule {
    #[inline(always)]
    pub fn apply<R: Real>(
        self,
        p: &Params<R>,
        evidence: Evidence<R>,
        gap: R,
        score: f64,
        margin: f64,
    ) -> Evidence<R> {
        let Evidence { gradient, curvature } = evidence;
        let winner = f64::from(i8::from(score > 0.5) - i8::from(score < 0.5));
        match self {
            Self::MarginMultiplier { damping, autocorrelation } => {
                // The floor keeps the sign of the step after an upset of thousands of points.
                let lead = p[autocorrelation].mul_add(gap * winner, p[damping]);
                let divisor = if winner == 0.0 { R::one() } else { lead.max(p[damping] * 0.1) };
                evidence.times(ln(R::splat(margin.abs().max(1.0) + 1.0)) * p[damping] / divisor)
            }
            Self::SoftScore { base, slope } => {
                let soft = p[base] * winner + p[slope] * margin + 0.5;
                Evidence { gradient: gradient + (soft - score), curvature }
            }
            Self::GaussianMargin { weight, slope, cap } => {
                let mut margin = R::splat(margin);
                if let Some(cap) = cap {
                    margin = p[cap] * tanh(margin / p[cap]);
                }
                Evidence {
                    gradient: p[weight].mul_add(margin - p[slope] * gap, gradient),
                    curvature: p[weight].mul_add(p[slope], curvature),
                }
            }
        }
    }
}
