//! A block of `N` native vectors, one, two or four. They give the CPU independent work while one
//! waits on a division, and share the cost of reading a row.

use std::marker::PhantomData;

use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;

use super::dispatch::InstructionSet;
use super::real::{Mask, Real, arithmetic};

/// What a lane holds.
pub trait Float: SimdFloatElement + Into<f64> + Send + Sync + 'static {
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
pub struct Lanes<C: InstructionSet, F: Float, const N: usize>([Vector<C, F>; N]);

#[derive(Clone, Copy)]
pub struct LaneMask<C: InstructionSet, F: Float, const N: usize>(
    [VectorMask<C, F>; N],
    PhantomData<F>,
);

/// Evaluates an expression for each vector of the block.
macro_rules! each {
    ($($name:ident = $block:expr),+ => $value:expr) => {{
        // Spelt out: a loop in each operation would take minutes to compile.
        let mut vectors = [{ $(let $name = $block.0[0];)+ $value }; N];
        if const { N > 1 } {
            vectors[N / 2] = { $(let $name = $block.0[N / 2];)+ $value };
        }
        if const { N == 4 } {
            vectors[N / 4] = { $(let $name = $block.0[N / 4];)+ $value };
            vectors[N - 1] = { $(let $name = $block.0[N - 1];)+ $value };
        }
        vectors
    }};
}

macro_rules! apply {
    ($left:ident $operator:tt $right:ident) => {
        Self(each!(x = $left, y = $right => x $operator y))
    };
}

arithmetic!([C: InstructionSet, F: Float, const N: usize] Lanes<C, F, N>, apply);

impl<C: InstructionSet, F: Float, const N: usize> std::ops::Neg for Lanes<C, F, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(each!(x = self => -x))
    }
}

impl<C: InstructionSet, F: Float, const N: usize> Lanes<C, F, N> {
    const WIDTH: usize = Vector::<C, F>::LEN;
}

impl<C: InstructionSet, F: Float, const N: usize> Real for Lanes<C, F, N> {
    const LANES: usize = N * Self::WIDTH;
    const SINGLE: bool = size_of::<F>() == 4;
    const FUSED: bool = C::FUSED;
    type Mask = LaneMask<C, F, N>;
    type Value = Self;

    #[inline(always)]
    fn vectorize<T>(work: impl FnOnce() -> T) -> T {
        C::detected().vectorize(work)
    }

    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self([Vector::<C, F>::splat(C::detected(), F::narrow(value)); N])
    }

    #[inline(always)]
    fn from_fn(mut lane: impl FnMut(usize) -> f64) -> Self {
        let mut block = Self::zero();
        for index in 0..Self::LANES {
            block.0[index / Self::WIDTH][index % Self::WIDTH] = F::narrow(lane(index));
        }
        block
    }

    #[inline(always)]
    fn lane(&self, index: usize) -> f64 {
        self.0[index / Self::WIDTH][index % Self::WIDTH].into()
    }

    #[inline(always)]
    fn sum(self) -> f64 {
        let mut sum = self.0[0];
        for &vector in &self.0[1..] {
            sum += vector;
        }
        sum.reduce_sum().into()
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
        Self(each!(x = self, y = factor, z = term => x.mul_add(y, z)))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(each!(x = self => x.abs()))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(each!(x = self => x.sqrt()))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(each!(x = self, y = other => x.min(y)))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(each!(x = self, y = other => x.max(y)))
    }

    #[inline(always)]
    fn lt(self, other: Self) -> Self::Mask {
        LaneMask(each!(x = self, y = other => x.simd_lt(y)), PhantomData)
    }

    #[inline(always)]
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self {
        Self(each!(m = mask, x = yes, y = no => m.select(x, y)))
    }

    #[inline(always)]
    fn low_bits_as_exponent(self) -> Self {
        Self(each!(x = self => Vector::<C, F>::from_bits(x.to_bits() << Self::MANTISSA)))
    }

    #[inline(always)]
    fn split_exponent(self) -> (Self, Self) {
        let one = Self::one().0[0].to_bits();
        let exponent_field = Self::splat(f64::INFINITY).0[0].to_bits();
        let mantissa =
            each!(x = self => Vector::<C, F>::from_bits(x.to_bits() & !exponent_field | one));
        // Written into the low bits of 2^MANTISSA, an integer becomes a float with no conversion.
        let whole = (1u64 << Self::MANTISSA) as f64;
        let carrier = Self::splat(whole).0[0].to_bits();
        let exponent =
            each!(x = self => Vector::<C, F>::from_bits(x.to_bits() >> Self::MANTISSA | carrier));
        (Self(mantissa), Self(exponent) - (whole + f64::from(Self::BIAS)))
    }
}

impl<C: InstructionSet, F: Float, const N: usize> std::ops::BitAnd for LaneMask<C, F, N> {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(each!(x = self, y = other => x & y), PhantomData)
    }
}

impl<C: InstructionSet, F: Float, const N: usize> Mask for LaneMask<C, F, N> {
    #[inline(always)]
    fn everywhere() -> Self {
        Self([VectorMask::<C, F>::splat(C::detected(), true); N], PhantomData)
    }

    #[inline(always)]
    fn all(self) -> bool {
        (self.0[0] & self.0[N / 4] & self.0[N / 2] & self.0[N - 1]).all_true()
    }

    #[inline(always)]
    fn any(self) -> bool {
        (self.0[0] | self.0[N / 4] | self.0[N / 2] | self.0[N - 1]).any_true()
    }

    #[inline(always)]
    fn lane(self, index: usize) -> bool {
        let width = Lanes::<C, F, N>::WIDTH;
        self.0[index / width].test(index % width)
    }
}
