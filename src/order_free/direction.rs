//! The Newton step, by conjugate gradients: the Hessian is only ever a pass over the pairings.

use super::Design;
use super::regions::Regions;
use crate::error::Result;
use crate::math::{Mask, Real};
use crate::memory;
use crate::threads::Workers;

/// A well-mixed field needs far fewer passes than this, and does better without regions.
const PASSES_BEFORE_REGIONS: usize = 40;
const MOST_PASSES: usize = 5_000;
/// A squared residual this small, beside the total curvature, is rounding error.
const NOISE: f64 = 1e-25;

/// The loss around a point, to second order.
pub struct Quadratic<R> {
    /// The downhill slope for each unknown.
    pub gradient: Vec<R>,
    /// The Hessian's diagonal. An unknown with 0 here stays where it is.
    pub hessian_diagonal: Vec<R>,
    /// The second derivative in each pairing's gap.
    pub curvature: Vec<R>,
}

pub struct Direction<R> {
    pub step: Vec<R>,
    residual: Vec<R>,
    eased: Vec<R>,
    search: Vec<R>,
    product: Vec<R>,
    regions: Option<(Regions, Vec<R>)>,
}

impl<R: Real> Direction<R> {
    pub fn new(unknowns: usize) -> Result<Self> {
        let zeros = || memory::filled(unknowns, R::zero());
        let (step, residual, eased) = (zeros()?, zeros()?, zeros()?);
        Ok(Self { step, residual, eased, search: zeros()?, product: zeros()?, regions: None })
    }

    /// Sets `step` to the minimum of `local`, leaving `slack` of the gradient unresolved.
    #[inline(always)]
    pub fn find(
        &mut self,
        design: Design,
        wins: &[[R; 2]],
        local: &Quadratic<R>,
        slack: R,
        workers: &Workers,
    ) -> Result<()> {
        self.step.fill(R::zero());
        self.search.fill(R::zero());
        self.residual.copy_from_slice(&local.gradient);
        let (mut noise, mut enough, mut previous) = (R::zero(), R::zero(), R::zero());
        for &hessian_diagonal in &local.hessian_diagonal[..design.entities] {
            noise += hessian_diagonal * NOISE;
        }
        for pass in 0..MOST_PASSES {
            if pass == PASSES_BEFORE_REGIONS && self.regions.is_none() {
                let played =
                    |pairing: usize| (wins[pairing][0] + wins[pairing][1]).sum() / R::LANES as f64;
                let regions = Regions::of(design, played, workers)?;
                let sums = memory::filled(regions.count(), R::zero())?;
                (self.regions, previous) = (Some((regions, sums)), R::zero());
            }
            let size = self.precondition(design, local);
            if pass == 0 {
                enough = (size * slack * slack).max(noise);
            }
            let unsolved = enough.lt(size);
            if !unsolved.any() {
                break;
            }
            let carry = R::select(unsolved, ratio(size, previous), R::zero());
            for (search, &eased) in self.search.iter_mut().zip(&self.eased) {
                *search = search.mul_add(carry, eased);
            }
            self.multiply(design, local);
            let length = ratio(size, dot(&self.search, &self.product));
            let length = R::select(unsolved, length, R::zero());
            for at in 0..self.step.len() {
                self.step[at] += self.search[at] * length;
                self.residual[at] += self.product[at] * -length;
            }
            previous = size;
            workers.progress(0)?;
        }
        Ok(())
    }

    /// Sets `eased` to a rough solution for the residual. Returns the residual's squared size.
    #[inline(always)]
    fn precondition(&mut self, design: Design, local: &Quadratic<R>) -> R {
        for at in 0..self.eased.len() {
            self.eased[at] = ratio(self.residual[at], local.hessian_diagonal[at]);
        }
        if let Some((regions, sums)) = &mut self.regions {
            regions.shift(&self.residual[..design.entities], &mut self.eased, sums);
        }
        dot(&self.residual, &self.eased)
    }

    /// Sets `product` to the Hessian times `search`.
    #[inline(always)]
    fn multiply(&mut self, design: Design, local: &Quadratic<R>) {
        let (search, product) = (self.search.as_slice(), self.product.as_mut_slice());
        product.fill(R::zero());
        for (pairing, &curvature) in local.curvature.iter().enumerate() {
            design.spread(pairing, design.gap(pairing, search) * curvature, product);
        }
        for (at, [_, l2]) in (design.entities..).zip(design.penalties) {
            product[at] += search[at] * (2.0 * l2);
        }
    }
}

#[inline(always)]
pub fn dot<R: Real>(left: &[R], right: &[R]) -> R {
    let mut sum = R::zero();
    for (&left, &right) in left.iter().zip(right) {
        sum = left.mul_add(right, sum);
    }
    sum
}

/// The quotient, or 0 where the divisor is not above 0.
#[inline(always)]
fn ratio<R: Real>(dividend: R, divisor: R) -> R {
    R::select(R::splat(R::TINY).lt(divisor), dividend / divisor, R::zero())
}
