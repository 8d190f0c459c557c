//! One `f64`.

use std::marker::PhantomData;

use super::dispatch::InstructionSet;
use super::real::{Mask, Real, arithmetic};

#[derive(Clone, Copy)]
pub struct Scalar<C>(f64, PhantomData<C>);

macro_rules! apply {
    ($left:ident $operator:tt $right:ident) => {
        Self::splat($left.0 $operator $right.0)
    };
}

arithmetic!([C: InstructionSet] Scalar<C>, apply);

impl<C: InstructionSet> std::ops::Neg for Scalar<C> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::splat(-self.0)
    }
}

impl<C: InstructionSet> Real for Scalar<C> {
    const LANES: usize = 1;
    const SINGLE: bool = false;
    const FUSED: bool = C::FUSED;
    type Mask = bool;
    type Value = Self;

    #[inline(always)]
    fn vectorize<T>(work: impl FnOnce() -> T) -> T {
        C::detected().vectorize(work)
    }

    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self(value, PhantomData)
    }

    #[inline(always)]
    fn from_fn(mut lane: impl FnMut(usize) -> f64) -> Self {
        Self::splat(lane(0))
    }

    #[inline(always)]
    fn lane(&self, _: usize) -> f64 {
        self.0
    }

    #[inline(always)]
    fn sum(self) -> f64 {
        self.0
    }

    #[inline(always)]
    fn value(self) -> Self {
        self
    }

    #[inline(always)]
    fn chain(self, value: Self, _: Self) -> Self {
        value
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        if C::FUSED { Self::splat(self.0.mul_add(factor.0, term.0)) } else { self * factor + term }
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self::splat(self.0.abs())
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self::splat(self.0.sqrt())
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self::select(self.lt(other), self, other)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self::select(other.lt(self), self, other)
    }

    #[inline(always)]
    fn lt(self, other: Self) -> bool {
        self.0 < other.0
    }

    #[inline(always)]
    fn select(mask: bool, yes: Self, no: Self) -> Self {
        if mask { yes } else { no }
    }

    #[inline(always)]
    fn low_bits_as_exponent(self) -> Self {
        Self::splat(f64::from_bits(self.0.to_bits() << Self::MANTISSA))
    }

    #[inline(always)]
    fn split_exponent(self) -> (Self, Self) {
        let bits = self.0.to_bits();
        let mantissa = f64::from_bits(bits & ((1 << Self::MANTISSA) - 1) | 1f64.to_bits());
        let exponent = (bits >> Self::MANTISSA) as i32 - Self::BIAS as i32;
        (Self::splat(mantissa), Self::splat(exponent.into()))
    }
}

impl Mask for bool {
    #[inline(always)]
    fn everywhere() -> Self {
        true
    }

    #[inline(always)]
    fn all(self) -> bool {
        self
    }

    #[inline(always)]
    fn any(self) -> bool {
        self
    }

    #[inline(always)]
    fn lane(self, _: usize) -> bool {
        self
    }
}
