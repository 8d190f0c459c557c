//! A block of two native vectors. Two give the CPU independent work while one waits on a division,
//! and are few enough that a block's ratings for some thousands of entities stay in the L2 cache.

use std::marker::PhantomData;

use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;

use super::dispatch::Cpu;
use super::real::{Mask, Real, arithmetic};

/// What a lane holds.
pub(super) trait Float: SimdFloatElement + Into<f64> + Send + Sync + 'static {
    fn narrow(value: f64) -> Self;
}

impl Float for f64 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value
    }
}

impl Float for f32 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value as f32
    }
}

type Vector<C, F> = <F as SimdFloatElement>::Native<C>;
type VectorMask<C, F> = <Vector<C, F> as SimdBase<C>>::Mask;

#[derive(Clone, Copy)]
pub(super) struct Lanes<C: Cpu, F: Float>([Vector<C, F>; 2]);

#[derive(Clone, Copy)]
pub(super) struct LaneMask<C: Cpu, F: Float>([VectorMask<C, F>; 2], PhantomData<F>);

/// Evaluates an expression for each vector of the block.
macro_rules! both {
    ($($name:ident = $block:expr),+ => $value:expr) => {
        [{ $(let $name = $block.0[0];)+ $value }, { $(let $name = $block.0[1];)+ $value }]
    };
}

macro_rules! apply {
    ($left:ident $operator:tt $right:ident) => {
        Self(both!(x = $left, y = $right => x $operator y))
    };
}

arithmetic!([C: Cpu, F: Float] Lanes<C, F>, apply);

impl<C: Cpu, F: Float> std::ops::Neg for Lanes<C, F> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(both!(x = self => -x))
    }
}

impl<C: Cpu, F: Float> Lanes<C, F> {
    const HALF: usize = Vector::<C, F>::LEN;
}

impl<C: Cpu, F: Float> Real for Lanes<C, F> {
    const LANES: usize = 2 * Self::HALF;
    const SINGLE: bool = size_of::<F>() == 4;
    type Mask = LaneMask<C, F>;
    type Wide = Lanes<C, f64>;

    #[inline(always)]
    fn vectorize<T>(work: impl FnOnce() -> T) -> T {
        C::detected().vectorize(work)
    }

    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self([Vector::<C, F>::splat(C::detected(), F::narrow(value)); 2])
    }

    #[inline(always)]
    fn from_fn(mut lane: impl FnMut(usize) -> f64) -> Self {
        let mut block = Self::zero();
        for index in 0..Self::LANES {
            block.0[index / Self::HALF][index % Self::HALF] = F::narrow(lane(index));
        }
        block
    }

    #[inline(always)]
    fn lane(&self, index: usize) -> f64 {
        self.0[index / Self::HALF][index % Self::HALF].into()
    }

    #[inline(always)]
    fn sum(self) -> f64 {
        (self.0[0] + self.0[1]).reduce_sum().into()
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(both!(x = self, y = factor, z = term => x.mul_add(y, z)))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(both!(x = self => x.abs()))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(both!(x = self => x.sqrt()))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(both!(x = self, y = other => x.min(y)))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(both!(x = self, y = other => x.max(y)))
    }

    #[inline(always)]
    fn lt(self, other: Self) -> Self::Mask {
        LaneMask(both!(x = self, y = other => x.simd_lt(y)), PhantomData)
    }

    #[inline(always)]
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        Self(both!(m = mask, x = yes, y = no => m.select(x, y)))
    }

    #[inline(always)]
    fn low_bits_as_exponent(self) -> Self {
        Self(both!(x = self => Vector::<C, F>::from_bits(x.to_bits() << Self::MANTISSA)))
    }

    #[inline(always)]
    fn split_exponent(self) -> (Self, Self) {
        let one = Self::one().0[0].to_bits();
        let exponent_field = Self::splat(f64::INFINITY).0[0].to_bits();
        let mantissa =
            both!(x = self => Vector::<C, F>::from_bits(x.to_bits() & !exponent_field | one));
        // Written into the low bits of 2^MANTISSA, an integer becomes a float with no conversion.
        let whole = (1u64 << Self::MANTISSA) as f64;
        let carrier = Self::splat(whole).0[0].to_bits();
        let exponent =
            both!(x = self => Vector::<C, F>::from_bits(x.to_bits() >> Self::MANTISSA | carrier));
        (Self(mantissa), Self(exponent) - (whole + f64::from(Self::BIAS)))
    }
}

impl<C: Cpu, F: Float> std::ops::BitAnd for LaneMask<C, F> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(both!(x = self, y = other => x & y), PhantomData)
    }
}

impl<C: Cpu, F: Float> Mask for LaneMask<C, F> {
    #[inline(always)]
    fn everywhere() -> Self {
        Self([VectorMask::<C, F>::splat(C::detected(), true); 2], PhantomData)
    }

    #[inline(always)]
    fn all(self) -> bool {
        (self.0[0] & self.0[1]).all_true()
    }

    #[inline(always)]
    fn any(self) -> bool {
        (self.0[0] | self.0[1]).any_true()
    }

    #[inline(always)]
    fn lane(self, index: usize) -> bool {
        let half = Lanes::<C, F>::HALF;
        self.0[index / half].test(index % half)
    }
}
