//! Chooses the instruction set at run time, and with it the type behind [`Real`].

use fearless_simd::Simd;
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Avx2, Avx512};

use super::Real;
use super::lanes::Lanes;
use super::scalar::Scalar;

#[cfg(target_arch = "x86_64")]
type Baseline = fearless_simd::Sse2;
#[cfg(target_arch = "aarch64")]
type Baseline = fearless_simd::Neon;

pub(super) trait Cpu: Simd {
    /// Whether multiply-add is one instruction.
    const FUSED: bool;
    /// The proof that the CPU has this instruction set.
    fn detected() -> Self;
}

macro_rules! cpu {
    ($token:ty, fused: $fused:expr) => {
        impl Cpu for $token {
            const FUSED: bool = $fused;

            #[inline(always)]
            fn detected() -> Self {
                // SAFETY: only `Scalar` and `Lanes` call this. They are private to `math`, and
                // `with_real` alone names them with a token, under a `Level` that the CPU has.
                unsafe { Self::assume_supported() }
            }
        }
    };
}

cpu!(Baseline, fused: cfg!(target_arch = "aarch64"));
#[cfg(target_arch = "x86_64")]
cpu!(Avx2, fused: true);
#[cfg(target_arch = "x86_64")]
cpu!(Avx512, fused: true);

/// An instruction set that this CPU has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level(Set);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Set {
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Level {
    /// Every level of this CPU by name, the fastest last.
    pub fn available() -> Vec<(&'static str, Self)> {
        #[cfg(target_arch = "x86_64")]
        let wider = {
            let cpu = fearless_simd::Level::new();
            [
                cpu.as_avx2().map(|_| ("avx2", Self(Set::Avx2))),
                cpu.as_avx512().map(|_| ("avx512", Self(Set::Avx512))),
            ]
        };
        #[cfg(not(target_arch = "x86_64"))]
        let wider = [None];
        [Some(("baseline", Self(Set::Baseline)))].into_iter().chain(wider).flatten().collect()
    }

    pub fn best() -> Self {
        Self::available().pop().map_or(Self(Set::Baseline), |(_, level)| level)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Width {
    One,
    ManyDoubles,
    /// Twice as many lanes, which only a large sweep fills.
    MostDoubles,
    MostSingles,
}

/// Work that is generic over the number type, as a closure cannot be.
pub trait Job {
    type Output;
    fn run<R: Real>(self) -> Self::Output;
}

pub fn with_real<J: Job>(level: Level, width: Width, job: J) -> J::Output {
    fn on<C: Cpu, J: Job>(width: Width, job: J) -> J::Output {
        match width {
            Width::One => job.run::<Scalar<C>>(),
            Width::ManyDoubles => job.run::<Lanes<C, f64, 2>>(),
            Width::MostDoubles => job.run::<Lanes<C, f64, 4>>(),
            Width::MostSingles => job.run::<Lanes<C, f32, 4>>(),
        }
    }
    match level.0 {
        Set::Baseline => on::<Baseline, J>(width, job),
        #[cfg(target_arch = "x86_64")]
        Set::Avx2 => on::<Avx2, J>(width, job),
        #[cfg(target_arch = "x86_64")]
        Set::Avx512 => on::<Avx512, J>(width, job),
    }
}
