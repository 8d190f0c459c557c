//! Chooses the instruction set at run time, and with it the types behind [`Real`].

use fearless_simd::Simd;
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Avx2, Avx512};

use super::Real;
use super::dual::Dual;
use super::lanes::Lanes;
use super::scalar::Scalar;

#[cfg(target_arch = "x86_64")]
type Baseline = fearless_simd::Sse2;
#[cfg(target_arch = "aarch64")]
type Baseline = fearless_simd::Neon;

/// The number types of one instruction set.
pub trait Cpu: Send + Sync + 'static {
    type One: Real;
    /// Eight doubles, whatever the width of a vector.
    type Eight: Real;
    type Doubles: Real;
    /// Up to twice as many lanes, which only a large sweep fills.
    type MostDoubles: Real;
    type MostSingles: Real;
    /// A double with its derivatives in many directions.
    type Dual: Real;
}

pub trait InstructionSet: Simd {
    /// Whether multiply-add is one instruction. It is on all but old x86 CPUs.
    const FUSED: bool;
    /// The proof that the CPU has this instruction set.
    fn detected() -> Self;
}

/// Private, so that only [`Level::run`] can name the types of an instruction set.
struct Detected<S>(S);

/// The counts are of the vectors in `Eight`, in `Doubles`, in the widest types and in a dual.
macro_rules! cpu {
    ($set:ty, fused: $fused:expr, vectors: $eight:literal, $doubles:literal, $most:literal, $slopes:literal) => {
        impl InstructionSet for $set {
            const FUSED: bool = $fused;

            #[inline(always)]
            fn detected() -> Self {
                // SAFETY: only `Scalar` and `Lanes` call this. They are private to `math`, and
                // `Level::run` alone hands them out, under a `Level` that the CPU has.
                unsafe { Self::assume_supported() }
            }
        }

        impl Cpu for Detected<$set> {
            type One = Scalar<$set>;
            type Eight = Lanes<$set, f64, $eight>;
            type Doubles = Lanes<$set, f64, $doubles>;
            type MostDoubles = Lanes<$set, f64, $most>;
            type MostSingles = Lanes<$set, f32, $most>;
            type Dual = Dual<Scalar<$set>, Lanes<$set, f64, $slopes>>;
        }
    };
}

#[cfg(target_arch = "aarch64")]
cpu!(Baseline, fused: true, vectors: 4, 4, 4, 4);
// Few CPUs need these, but everyone builds them, so they are narrow.
#[cfg(target_arch = "x86_64")]
cpu!(Baseline, fused: false, vectors: 4, 2, 2, 2);
#[cfg(target_arch = "x86_64")]
cpu!(Avx2, fused: true, vectors: 2, 2, 4, 4);
#[cfg(target_arch = "x86_64")]
cpu!(Avx512, fused: true, vectors: 1, 2, 4, 2);

/// Work that is generic over the instruction set, as a closure cannot be.
pub trait Job {
    type Output;
    fn run<C: Cpu>(self) -> Self::Output;
}

/// An instruction set that this CPU has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level(Set);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Set {
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    Avx512,
}

impl Level {
    /// Every level of this CPU by name, the fastest last. A debug build has no AVX-512, which
    /// takes a third off its time.
    pub fn available() -> Vec<(&'static str, Self)> {
        let levels = [
            Some(("baseline", Self(Set::Baseline))),
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::new().as_avx2().map(|_| ("avx2", Self(Set::Avx2))),
            #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
            fearless_simd::Level::new().as_avx512().map(|_| ("avx512", Self(Set::Avx512))),
        ];
        levels.into_iter().flatten().collect()
    }

    pub fn best() -> Self {
        Self::available().pop().map_or(Self(Set::Baseline), |(_, level)| level)
    }

    pub fn run<J: Job>(self, job: J) -> J::Output {
        match self.0 {
            Set::Baseline => job.run::<Detected<Baseline>>(),
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => job.run::<Detected<Avx2>>(),
            #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
            Set::Avx512 => job.run::<Detected<Avx512>>(),
        }
    }
}
