use std::ops::{Add, AddAssign, BitAnd, Div, Mul, Neg, Sub};

/// One floating-point number in each of `LANES` lanes, for one instruction set.
pub trait Real:
    Copy
    + Send
    + Sync
    + 'static
    + Neg<Output = Self>
    + AddAssign
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    const LANES: usize;
    /// Whether a lane is an `f32`.
    const SINGLE: bool;
    /// Whether the instruction set has multiply-add. Only old x86 CPUs lack it, and the engine
    /// compiles none of its special cases for those.
    const FUSED: bool;
    /// The bits in a lane's mantissa.
    const MANTISSA: u32 = if Self::SINGLE { 23 } else { 52 };
    /// What a lane's exponent field holds for 2⁰.
    const BIAS: u32 = if Self::SINGLE { 127 } else { 1023 };
    /// The floor under a probability, so that its logarithm is finite.
    const TINY: f64 = if Self::SINGLE { 1e-36 } else { 1e-305 };

    type Mask: Mask;
    /// The number without any derivatives that it carries.
    type Value: Real;

    /// Runs `work`, which must inline, with this type's instruction set switched on.
    fn vectorize<T>(work: impl FnOnce() -> T) -> T;

    fn splat(value: f64) -> Self;
    fn from_fn(lane: impl FnMut(usize) -> f64) -> Self;
    fn lane(&self, index: usize) -> f64;
    fn sum(self) -> f64;

    fn value(self) -> Self::Value;
    /// f(self), given f and its derivative at `self.value()`. Only a dual reads the derivative.
    fn chain(self, value: Self::Value, derivative: Self::Value) -> Self;

    /// `self * factor + term`, fused where the CPU can.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    /// With a NaN on either side, `min` and `max` may return either.
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// False for a NaN.
    fn lt(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;

    /// Moves the lowest bits of the mantissa up into the exponent field.
    fn low_bits_as_exponent(self) -> Self;
    /// Splits a positive number into a mantissa in [1, 2) and a power of two.
    fn split_exponent(self) -> (Self, Self);

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(0.0)
    }

    #[inline(always)]
    fn one() -> Self {
        Self::splat(1.0)
    }

    #[inline(always)]
    fn recip(self) -> Self {
        Self::one() / self
    }

    #[inline(always)]
    fn clamp(self, low: f64, high: f64) -> Self {
        self.max(Self::splat(low)).min(Self::splat(high))
    }

    /// 1 where the mask holds, and 0 elsewhere.
    #[inline(always)]
    fn count(mask: Self::Mask) -> Self {
        Self::select(mask, Self::one(), Self::zero())
    }

    /// False for a NaN and for an infinity.
    #[inline(always)]
    fn is_finite(self) -> Self::Mask {
        self.abs().lt(Self::splat(f64::INFINITY))
    }

    /// −1, 0 or 1.
    #[inline(always)]
    fn sign(self) -> Self {
        Self::count(Self::zero().lt(self)) - Self::count(self.lt(Self::zero()))
    }
}

/// One truth value in each lane.
pub trait Mask: Copy + Send + Sync + BitAnd<Output = Self> {
    fn everywhere() -> Self;
    fn all(self) -> bool;
    fn any(self) -> bool;
    fn lane(self, index: usize) -> bool;
}

/// Implements `+`, `-`, `*`, `/` and their mixed forms from a macro that applies one operator.
macro_rules! arithmetic {
    ([$($generics:tt)*] $type:ty, $apply:ident) => {
        arithmetic!(@each [$($generics)*] $type, $apply, Add add +);
        arithmetic!(@each [$($generics)*] $type, $apply, Sub sub -);
        arithmetic!(@each [$($generics)*] $type, $apply, Mul mul *);
        arithmetic!(@each [$($generics)*] $type, $apply, Div div /);

        impl<$($generics)*> std::ops::AddAssign for $type {
            #[inline(always)]
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }
    };
    (@each [$($generics:tt)*] $type:ty, $apply:ident, $trait:ident $method:ident $operator:tt) => {
        impl<$($generics)*> std::ops::$trait for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                $apply!(self $operator other)
            }
        }

        impl<$($generics)*> std::ops::$trait<f64> for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self $operator <Self as $crate::math::Real>::splat(other)
            }
        }
    };
}

pub(super) use arithmetic;
