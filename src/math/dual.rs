//! Forward-mode differentiation: a value, and its derivative along each lane of `S`.
//!
//! Lane 0 of a dual is the value, and the other lanes are the derivatives.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

use super::Real;

#[derive(Clone, Copy)]
pub struct Dual<V, S> {
    value: V,
    slopes: S,
}

impl<V: Real, S: Real> Dual<V, S> {
    #[inline(always)]
    fn constant(value: V) -> Self {
        Self { value, slopes: S::zero() }
    }

    /// `self.slopes · factor + term`
    #[inline(always)]
    fn slopes_times(self, factor: V, term: S) -> S {
        self.slopes.mul_add(S::splat(factor.lane(0)), term)
    }
}

macro_rules! operator {
    ($trait:ident $method:ident: |$x:ident, $y:ident: $other:ty| $result:expr) => {
        impl<V: Real, S: Real> $trait<$other> for Dual<V, S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $y: $other) -> Self {
                let $x = self;
                let (value, slopes) = $result;
                Self { value, slopes }
            }
        }
    };
}

operator!(Add add: |x, y: Self| (x.value + y.value, x.slopes + y.slopes));
operator!(Sub sub: |x, y: Self| (x.value - y.value, x.slopes - y.slopes));
operator!(Mul mul: |x, y: Self| {
    (x.value * y.value, x.slopes_times(y.value, y.slopes * x.value.lane(0)))
});
operator!(Div div: |x, y: Self| {
    let quotient = x.value / y.value;
    (quotient, y.slopes_times(-quotient, x.slopes) * y.value.recip().lane(0))
});
operator!(Add add: |x, y: f64| (x.value + y, x.slopes));
operator!(Sub sub: |x, y: f64| (x.value - y, x.slopes));
operator!(Mul mul: |x, y: f64| (x.value * y, x.slopes * y));

impl<V: Real, S: Real> AddAssign for Dual<V, S> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<V: Real, S: Real> Neg for Dual<V, S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { value: -self.value, slopes: -self.slopes }
    }
}

impl<V: Real<Mask = bool>, S: Real> Real for Dual<V, S> {
    const LANES: usize = 1 + S::LANES;
    const SINGLE: bool = false;
    const FUSED: bool = V::FUSED;
    type Mask = bool;
    type Value = V;

    #[inline(always)]
    fn vectorize<T>(work: impl FnOnce() -> T) -> T {
        S::vectorize(work)
    }

    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self::constant(V::splat(value))
    }

    #[inline(always)]
    fn from_fn(mut lane: impl FnMut(usize) -> f64) -> Self {
        Self { value: V::splat(lane(0)), slopes: S::from_fn(|index| lane(index + 1)) }
    }

    #[inline(always)]
    fn lane(&self, index: usize) -> f64 {
        if index == 0 { self.value.lane(0) } else { self.slopes.lane(index - 1) }
    }

    #[inline(always)]
    fn sum(self) -> f64 {
        self.value.sum()
    }

    #[inline(always)]
    fn value(self) -> V {
        self.value
    }

    #[inline(always)]
    fn chain(self, value: V, derivative: V) -> Self {
        Self { value, slopes: self.slopes * derivative.lane(0) }
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self {
            value: self.value.mul_add(factor.value, term.value),
            slopes: self.slopes_times(factor.value, factor.slopes_times(self.value, term.slopes)),
        }
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.chain(self.value.abs(), self.value.sign())
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        let root = self.value.sqrt();
        self.chain(root, V::splat(0.5) / root)
    }

    #[inline(always)]
    fn recip(self) -> Self {
        let inverse = self.value.recip();
        self.chain(inverse, -inverse * inverse)
    }

    // Where the two are equal, `self` is the variable and `other` its limit.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        if other.lt(self) { other } else { self }
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        if self.lt(other) { other } else { self }
    }

    #[inline(always)]
    fn lt(self, other: Self) -> bool {
        self.value.lt(other.value)
    }

    #[inline(always)]
    fn select(mask: bool, yes: Self, no: Self) -> Self {
        if mask { yes } else { no }
    }

    #[inline(always)]
    fn low_bits_as_exponent(self) -> Self {
        Self::constant(self.value.low_bits_as_exponent())
    }

    #[inline(always)]
    fn split_exponent(self) -> (Self, Self) {
        let (mantissa, exponent) = self.value.split_exponent();
        (self.chain(mantissa, mantissa / self.value), Self::constant(exponent))
    }
}
