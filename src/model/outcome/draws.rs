//! An ordered logit: a draw is a performance within `threshold` of level.

use serde::Deserialize;

use super::{Curve, Evidence, Forecast, Likelihood, Logistic};
use crate::math::{Real, logistic};
use crate::model::{Param, Params};

#[derive(Clone, Copy, Deserialize)]
pub struct Draws {
    threshold: Param,
}

impl Draws {
    #[inline(always)]
    pub(super) fn forecast<R: Real>(self, p: &Params<R>, gap: R) -> Forecast<R> {
        let (win, no_win) = logistic(gap - p[self.threshold]);
        let (loss, no_loss) = logistic(-gap - p[self.threshold]);
        // Subtract from the smaller tail, where nothing has been rounded away.
        let draw = R::select(gap.lt(R::zero()), no_loss - win, no_win - loss);
        Forecast::three_way(win, draw, loss)
    }
}

impl Curve for Draws {
    const SPREAD: f64 = Logistic::SPREAD;

    #[inline(always)]
    fn at<R: Real>(self, p: &Params<R>, gap: R, score: R, flattening: Option<R>) -> Likelihood<R> {
        let threshold = p[self.threshold] * flattening.unwrap_or(R::one());
        let (win, loss) = (logistic(gap - threshold).0, logistic(-gap - threshold).0);
        let (no_win, no_loss, half) = (-win + 1.0, -loss + 1.0, R::splat(0.5));
        let evidence = if flattening.is_some() {
            // The true gradient and the Fisher information, which a variance needs to be honest.
            let unless_won = R::select(score.lt(half), -no_loss, loss - win);
            Evidence {
                gradient: R::select(half.lt(score), no_win, unless_won),
                curvature: no_win * no_loss * (win + loss),
            }
        } else {
            Evidence {
                gradient: score - ((win - loss) * 0.5 + 0.5),
                curvature: (win * no_win + loss * no_loss) * 0.5,
            }
        };
        Likelihood::of_gap(evidence, (win, loss))
    }
}
