//! Newton's method on the penalised log-loss, with a separate problem in each lane.

use super::Design;
use super::direction::{Direction, Quadratic, dot};
use crate::error::Result;
use crate::math::{Cpu, Job, Level, Mask, Real, ln, logistic};
use crate::memory;
use crate::threads::Workers;

const MOST_STEPS: usize = 200;
const MOST_HALVINGS: usize = 40;
/// A step moves no gap by more than its own size plus this. Further out the loss is so straight
/// that its curvature says nothing of the way back.
const REACH: f64 = 4.0;
/// A step must gain this share of what its slope promises. One that gained nothing could swing a
/// gap from side to side for ever.
const ENOUGH_GAIN: f64 = 0.1;
/// A rise in the loss of this share is rounding error.
const ROUNDING: f64 = 1e-11;

/// The ratings and weights with the least loss, or NaNs if there is no such point.
pub fn fit(
    design: Design,
    wins: &[[f64; 2]],
    start: &[f64],
    level: Level,
    workers: &Workers,
) -> Result<Vec<f64>> {
    struct Fit<'a>(Design<'a>, &'a [[f64; 2]], &'a [f64], &'a Workers<'a>);

    impl Job for Fit<'_> {
        type Output = Result<Vec<f64>>;

        fn run<C: Cpu>(self) -> Self::Output {
            let Self(design, wins, start, workers) = self;
            let wins = memory::collect(wins.iter().map(|both| both.map(C::One::splat)))?;
            let found = solve(design, &wins, start, 1e-9, workers)?;
            memory::collect(found.iter().map(|each| each.lane(0)))
        }
    }

    level.run(Fit(design, wins, start, workers))
}

/// Steps from `start` until a step is below `tolerance`. A lane that never gets there is NaN.
pub(super) fn solve<R: Real>(
    design: Design,
    wins: &[[R; 2]],
    start: &[f64],
    tolerance: f64,
    workers: &Workers,
) -> Result<Vec<R>> {
    let zeros = |len| memory::filled(len, R::zero());
    let (gradient, hessian_diagonal) = (zeros(start.len())?, zeros(start.len())?);
    let mut newton = Newton {
        design,
        wins,
        point: memory::collect(start.iter().map(|&each| R::splat(each)))?,
        before: zeros(start.len())?,
        signs: zeros(design.penalties.len())?,
        local: Quadratic { gradient, hessian_diagonal, curvature: zeros(wins.len())? },
        direction: Direction::new(start.len())?,
    };
    R::vectorize(
        #[inline(always)]
        || newton.descend(tolerance, workers),
    )?;
    Ok(newton.point)
}

struct Newton<'a, R> {
    design: Design<'a>,
    wins: &'a [[R; 2]],
    point: Vec<R>,
    before: Vec<R>,
    /// The side of 0 that each weight with an L1 penalty keeps to in this step, and 0 for the rest.
    signs: Vec<R>,
    local: Quadratic<R>,
    direction: Direction<R>,
}

impl<R: Real> Newton<'_, R> {
    #[inline(always)]
    fn descend(&mut self, tolerance: f64, workers: &Workers) -> Result<()> {
        let (mut loss, mut stride) = (self.survey(), R::one());
        for _ in 0..MOST_STEPS {
            let slack = stride.clamp(1e-3, 0.1);
            loop {
                self.direction.find(self.design, self.wins, &self.local, slack, workers)?;
                if !self.hold_weights_at_zero() {
                    break;
                }
            }
            stride = self.stride();
            let mut length = stride.max(R::one()).recip().min(self.room());
            self.before.copy_from_slice(&self.point);
            if stride.lt(R::splat(tolerance)).all() {
                self.advance(length);
                return Ok(());
            }
            let (old, slope) = (loss, dot(&self.local.gradient, &self.direction.step));
            for _ in 0..MOST_HALVINGS {
                self.advance(length);
                loss = self.survey();
                workers.progress(0)?;
                let allowed = old * (1.0 + ROUNDING) - slope * length * ENOUGH_GAIN;
                if !allowed.lt(loss).any() {
                    break;
                }
                length = R::select(allowed.lt(loss), length * 0.5, length);
            }
        }
        for unknown in &mut self.point {
            *unknown = R::select(stride.lt(R::splat(tolerance)), *unknown, R::splat(f64::NAN));
        }
        Ok(())
    }

    /// Returns the loss at `point`, and sets `local` to its shape there.
    #[inline(always)]
    fn survey(&mut self) -> R {
        let (design, point) = (self.design, self.point.as_slice());
        let Quadratic { gradient, hessian_diagonal, curvature } = &mut self.local;
        gradient.fill(R::zero());
        hessian_diagonal.fill(R::zero());
        let mut loss = R::zero();
        for (pairing, (&[won, lost], curvature)) in self.wins.iter().zip(curvature).enumerate() {
            let gap = design.gap(pairing, point);
            let (win, defeat) = logistic(gap);
            let upsets = R::select(gap.lt(R::zero()), won, lost);
            loss += upsets * gap.abs() - (won + lost) * ln(win.max(defeat));
            design.spread(pairing, won * defeat - lost * win, gradient);
            *curvature = (won + lost) * win * defeat;
            for entity in design.pairs[pairing] {
                hessian_diagonal[entity as usize] += *curvature;
            }
            for (at, value) in (design.entities..).zip(design.values_of(pairing)) {
                hessian_diagonal[at] += *curvature * (value * value);
            }
        }
        for (index, &[l1, l2]) in design.penalties.iter().enumerate() {
            let at = design.entities + index;
            let weight = point[at];
            loss += weight.abs() * l1 + weight * weight * l2;
            gradient[at] += weight * (-2.0 * l2);
            hessian_diagonal[at] += R::splat(2.0 * l2);
            if l1 > 0.0 {
                // A weight leaves 0 only under a gradient that is larger than its penalty.
                let leaving = gradient[at].sign() * R::count(R::splat(l1).lt(gradient[at].abs()));
                let sign = R::select(R::zero().lt(weight.abs()), weight.sign(), leaving);
                gradient[at] += sign * -l1;
                hessian_diagonal[at] = hessian_diagonal[at] * sign.abs();
                self.signs[index] = sign;
            }
        }
        loss
    }

    /// Holds each weight that the step would take from 0 to the wrong side. Returns whether any is.
    #[inline(always)]
    fn hold_weights_at_zero(&mut self) -> bool {
        let mut any = false;
        for (at, sign) in (self.design.entities..).zip(&mut self.signs) {
            let wrong = (self.direction.step[at] * *sign).lt(R::zero())
                & self.point[at].abs().lt(R::splat(R::TINY));
            self.local.hessian_diagonal[at] =
                R::select(wrong, R::zero(), self.local.hessian_diagonal[at]);
            *sign = R::select(wrong, R::zero(), *sign);
            any |= wrong.any();
        }
        any
    }

    /// The step's greatest change to a gap or a weight, as a share of the change allowed.
    #[inline(always)]
    fn stride(&self) -> R {
        let (design, step, mut stride) = (self.design, &self.direction.step, R::zero());
        for pairing in 0..self.wins.len() {
            let allowed = design.gap(pairing, &self.point).abs() + REACH;
            stride = stride.max(design.gap(pairing, step).abs() / allowed);
        }
        for (change, weight) in step.iter().zip(&self.point).skip(design.entities) {
            stride = stride.max(change.abs() / (weight.abs() + REACH));
        }
        stride
    }

    /// How much of the step takes the first L1 weight to 0, and a hair more, so that it does arrive.
    #[inline(always)]
    fn room(&self) -> R {
        let mut room = R::one();
        for (at, &sign) in (self.design.entities..).zip(&self.signs) {
            let change = self.direction.step[at];
            let to_zero = self.point[at] / change * -(1.0 + ROUNDING);
            room = room.min(R::select((change * sign).lt(R::zero()), to_zero, room));
        }
        room
    }

    #[inline(always)]
    fn advance(&mut self, length: R) {
        for at in 0..self.point.len() {
            self.point[at] = self.direction.step[at].mul_add(length, self.before[at]);
        }
        for (at, &[l1, _]) in (self.design.entities..).zip(self.design.penalties) {
            if l1 > 0.0 {
                let crossed = (self.point[at] * self.before[at]).lt(R::zero());
                self.point[at] = R::select(crossed, R::zero(), self.point[at]);
            }
        }
    }
}
