//! Elementary functions for any [`Real`], good to a few units in the last place.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

use super::Real;

/// Horner's rule, highest power first.
#[inline(always)]
fn polynomial<R: Real>(x: R, coefficients: &[f64]) -> R {
    let mut sum = R::splat(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, R::splat(coefficient));
    }
    sum
}

/// Saturates short of overflow. It may turn a NaN into a number: check inputs, not outputs.
#[inline(always)]
fn in_range<R: Real>(x: R) -> R {
    let limit = if R::SINGLE { 80.0 } else { 700.0 };
    x.clamp(-limit, limit)
}

/// eˣ as a numerator and a denominator, so that the logistic function needs only one division.
/// It means nothing unless `x` is [`in_range`].
#[inline(always)]
fn exp_fraction<R: Real>(x: R) -> (R, R) {
    // Adding this rounds to a whole number n, and leaves the exponent field of 2ⁿ in the low bits.
    let rounder = 1.5 * (1u64 << R::MANTISSA) as f64 + f64::from(R::BIAS);
    let rounded = x.mul_add(R::splat(LOG2_E), R::splat(rounder));
    let rest = (rounded - rounder).mul_add(R::splat(-LN_2), x);
    // A Padé approximant: e^rest ≈ (even + rest·odd) / (even − rest·odd).
    let square = rest * rest;
    let (even, odd) = if R::SINGLE {
        (polynomial(square, &[1.0 / 10.0, 1.0]), polynomial(square, &[1.0 / 120.0, 0.5]))
    } else {
        (
            polynomial(square, &[1.0 / 1008.0, 1.0 / 9.0, 1.0]),
            polynomial(square, &[1.0 / 30240.0, 1.0 / 72.0, 0.5]),
        )
    };
    (rest.mul_add(odd, even) * rounded.low_bits_as_exponent(), (-rest).mul_add(odd, even))
}

#[inline(always)]
pub fn exp<R: Real>(x: R) -> R {
    let (numerator, denominator) = exp_fraction(in_range(x.value()));
    let power = numerator / denominator;
    x.chain(power, power)
}

/// σ(x) and 1 − σ(x), each to full relative precision.
#[inline(always)]
pub fn logistic<R: Real>(x: R) -> (R, R) {
    logistic_of_bounded(if R::SINGLE { x } else { in_range(x) })
}

/// [`logistic`] for a caller who discards the result unless |x| < 700.
#[inline(always)]
pub fn logistic_of_bounded<R: Real>(x: R) -> (R, R) {
    let (up, down) = exp_fraction(if R::SINGLE { in_range(x.value()) } else { x.value() });
    let total = up + down;
    let (above, below) = (up / total, down / total);
    (x.chain(above, above * below), x.chain(below, -above * below))
}

#[inline(always)]
pub fn tanh<R: Real>(x: R) -> R {
    let (up, down) = exp_fraction(in_range(x.value() * 2.0));
    let ratio = (up - down) / (up + down);
    x.chain(ratio, -ratio * ratio + 1.0)
}

/// The natural logarithm of a positive, normal number.
#[inline(always)]
pub fn ln<R: Real>(x: R) -> R {
    x.chain(ln_of_value(x.value()), x.value().recip())
}

#[inline(always)]
fn ln_of_value<R: Real>(x: R) -> R {
    let (mantissa, exponent) = x.split_exponent();
    let high = R::splat(SQRT_2).lt(mantissa);
    let mantissa = R::select(high, mantissa * 0.5, mantissa);
    // ln m = 2·atanh(s), whose series is short because |s| < 0.172.
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let series = [19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0].map(|odd| 2.0 / odd);
    let series = polynomial(s * s, &series[if R::SINGLE { 5 } else { 0 }..]);
    (exponent + R::count(high)).mul_add(R::splat(LN_2), s * series)
}

/// Φ(z) and 1 − Φ(z), each to full relative precision.
#[inline(always)]
pub fn normal_cdf<R: Real>(z: R) -> (R, R) {
    /// 1 / √(2π)
    const PEAK: f64 = 0.398_942_280_401_432_7;
    let (below, above) = normal_cdf_of_value(z.value());
    let density = exp(z.value() * z.value() * -0.5) * PEAK;
    (z.chain(below, density), z.chain(above, -density))
}

#[inline(always)]
fn normal_cdf_of_value<R: Real>(z: R) -> (R, R) {
    /// A Chebyshev fit of Φ(−z)·exp(z²/2)/t in 2t − 1, where t = 4/(4 + z), for z in [0, 40].
    #[rustfmt::skip]
    const TAIL: [f64; 20] = [
        2.659773693512798e-10, -1.0536474916770119e-8, 2.574341007666106e-8, 5.700963513487785e-8,
        -2.3727748818144077e-7, -1.5186471592108945e-7, 1.4663518670647426e-6, 1.7800927948482768e-7,
        -8.779999713978013e-6, -4.772019902581842e-7, 5.7772040978050104e-5, 3.333619891438354e-5,
        -4.0770433934727624e-4, -8.699231155209103e-4, 1.8850472172401492e-3, 1.5099143724638532e-2,
        4.663046449091196e-2, 9.678435018549979e-2, 1.5197416049296095e-1, 1.888212826039381e-1,
    ];
    let distance = z.abs().min(R::splat(37.0));
    let t = R::splat(4.0) / (distance + 4.0);
    let tail = exp(distance * distance * -0.5) * t * polynomial(t + t - 1.0, &TAIL);
    // Equal sides get exactly a half, whatever the fit's last bit says.
    let tail = R::select(R::zero().lt(distance), tail, R::splat(0.5));
    let (negative, body) = (z.lt(R::zero()), R::one() - tail);
    (R::select(negative, tail, body), R::select(negative, body, tail))
}

/// A sum of logarithms, kept as a product so that only the total takes a logarithm.
#[derive(Clone, Copy)]
pub struct LogSum<R> {
    mantissa: R,
    exponent: R,
}

impl<R: Real> LogSum<R> {
    #[inline(always)]
    pub fn empty() -> Self {
        Self { mantissa: R::one(), exponent: R::zero() }
    }

    #[inline(always)]
    pub fn add_log_of(&mut self, probability: R) {
        let product = self.mantissa * probability.max(R::splat(R::TINY));
        let (mantissa, exponent) = product.split_exponent();
        self.mantissa = mantissa;
        self.exponent += exponent;
    }

    #[inline(always)]
    pub fn merge(&mut self, other: Self) {
        self.add_log_of(other.mantissa);
        self.exponent += other.exponent;
    }

    #[inline(always)]
    pub fn total(self) -> R {
        self.exponent.mul_add(R::splat(LN_2), ln(self.mantissa))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::{Cpu, Job, Level};

    fn agree_with_std<R: Real>() {
        let close = |ours: R, exact: f64, x: f64| {
            let tolerance = if R::SINGLE { 5e-7 } else { 2e-15 } * (1.0 + x.abs());
            let ours = ours.lane(R::LANES - 1);
            assert!((ours - exact).abs() <= tolerance * exact.abs(), "{ours} ≠ {exact} at {x}");
        };
        for x in (-4000..4000).map(|step| f64::from(step) / 64.0) {
            close(exp(R::splat(x)), x.exp(), x);
            close(logistic(R::splat(x)).1, 1.0 / (1.0 + x.exp()), x);
            let positive = R::splat(x.exp());
            close(ln(positive), positive.lane(0).ln(), 0.0);
        }
        for (z, tail) in [(0.0, 0.5), (1.0, 0.15865525393145707), (8.0, 6.220960574271784e-16)] {
            close(normal_cdf(R::splat(z)).1, tail, z * z);
            close(normal_cdf(R::splat(-z)).0, tail, z * z);
        }
        let mut sum = LogSum::empty();
        (0..500).for_each(|_| sum.add_log_of(R::splat(1e-20)));
        close(sum.total(), 500.0 * 1e-20f64.ln(), 0.0);
    }

    fn derivatives_agree_with_differences<D: Real>() {
        let functions: [fn(D) -> D; 8] = [
            exp,
            tanh,
            |x| logistic(x).0 * logistic(x + x).1,
            |x| ln(x * x + 1.0),
            |x| normal_cdf(x).0 / normal_cdf(x).1,
            |x| x.mul_add(x, x.abs()).sqrt().recip(),
            |x| x.clamp(-1.0, 1.0) * x,
            |x| {
                let mut sum = LogSum::empty();
                sum.add_log_of(x * x);
                sum.total()
            },
        ];
        for (index, function) in functions.into_iter().enumerate() {
            for x in [-2.5, -0.3, 0.7, 3.1] {
                let at = |x| function(D::splat(x)).lane(0);
                let expected = 2.0 * (at(x + 1e-6) - at(x - 1e-6)) / 2e-6;
                let found = function(D::from_fn(|lane| if lane == 0 { x } else { lane as f64 }));
                assert!((found.lane(2) / expected - 1.0).abs() < 1e-7, "function {index} at {x}");
            }
        }
    }

    struct CheckEveryType;

    impl Job for CheckEveryType {
        type Output = ();

        fn run<C: Cpu>(self) {
            agree_with_std::<C::One>();
            agree_with_std::<C::Eight>();
            agree_with_std::<C::MostDoubles>();
            agree_with_std::<C::MostSingles>();
            derivatives_agree_with_differences::<C::Dual>();
        }
    }

    #[test]
    fn values_and_derivatives_are_right_at_every_level() {
        Level::available().into_iter().for_each(|(_, level)| level.run(CheckEveryType));
    }
}
