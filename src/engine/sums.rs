//! What is added up over the parts of one row.

use super::cells::Damping;
use crate::math::Real;
use crate::model::BOUND;
use crate::model::outcome::Evidence;

/// The gap or the pace, as it is summed.
#[derive(Clone, Copy)]
pub struct Sum<R> {
    pub mean: R,
    pub variance: R,
    /// How far a unit of gradient would move it through parts with a fixed K, where those are damped.
    pub reach: R,
}

impl<R: Real> Sum<R> {
    #[inline(always)]
    pub fn empty() -> Self {
        Self { mean: R::empty_sum(), variance: R::zero(), reach: R::zero() }
    }

    #[inline(always)]
    pub fn lesson(self, Evidence { gradient, curvature }: Evidence<R>) -> Lesson<R> {
        let damping = Damping::of(curvature * (self.variance + self.reach));
        Lesson { gradient, curvature, damping }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self {
            mean: self.mean + other.mean,
            variance: self.variance + other.variance,
            reach: self.reach + other.reach,
        }
    }
}

/// What a result teaches the parts of one sum.
#[derive(Clone, Copy)]
pub struct Lesson<R> {
    pub gradient: R,
    pub curvature: R,
    pub damping: Damping<R>,
}

/// A model's two sums, or something about each of them.
#[derive(Clone, Copy)]
pub struct Both<T> {
    pub gap: T,
    pub pace: T,
}

impl<T: Copy> Both<T> {
    #[inline(always)]
    pub fn get(&self, pace: bool) -> T {
        if pace { self.pace } else { self.gap }
    }
}

impl<R: Real> Both<Sum<R>> {
    #[inline(always)]
    pub fn add(&mut self, pace: bool, part: Sum<R>) {
        if pace {
            self.pace = self.pace.plus(part);
        } else {
            self.gap = self.gap.plus(part);
        }
    }
}

/// The sum of the squares of a row's gaps, and of the ratings and weights that it moved. One test
/// of that costs a third of what a test of each would.
pub struct Size<R>(pub R);

impl<R: Real> Size<R> {
    #[inline(always)]
    pub fn add(&mut self, value: R) {
        self.0 = value.mul_add(value, self.0);
    }

    /// False for a NaN too.
    #[inline(always)]
    pub fn within_bound(self) -> R::Mask {
        self.0.lt(R::splat(BOUND * BOUND))
    }
}
