//! Outcomes whose chances are a curve of the gap, and what an uncertain gap does to them.

use super::{Likelihood, Row};
use crate::math::Real;
use crate::model::Params;

pub trait Curve: Copy {
    /// A variance v flattens the curve by about sqrt(1 + SPREAD · v).
    const SPREAD: f64;

    /// An uncertain `gap` comes multiplied by its `flattening`.
    fn at<R: Real>(self, p: &Params<R>, gap: R, score: R, flattening: Option<R>) -> Likelihood<R>;

    /// With a variance, this is moment matching: the Gaussian observation that leaves the gap with
    /// the mean and the variance that the result leaves it with.
    #[inline(always)]
    fn likelihood<R: Real>(
        self,
        p: &Params<R>,
        row: &Row<R>,
        variance: Option<R>,
    ) -> Likelihood<R> {
        let mut flattening = R::one();
        if let Some(variance) = variance {
            // The root and the division overlap, where one after the other would hold up the row.
            let widening = variance.mul_add(R::splat(Self::SPREAD), R::one());
            flattening = widening.sqrt() * widening.recip();
        }
        let flat = self.at(p, row.gap * flattening, row.score, variance.map(|_| flattening));
        let Some(variance) = variance else { return flat };
        let averaged = flat.gap.through(flattening);
        let scale = (-averaged.curvature).mul_add(variance, R::one()).recip();
        Likelihood { gap: averaged.times(scale), per_score: flattening * scale, ..flat }
    }
}
