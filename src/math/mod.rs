//! Numbers for rules that are written once and run on one lane or on many.
//!
//! Everything that a hot loop calls is `#[inline(always)]`, closures included. A function that is
//! not inlined is compiled without the CPU's vector instructions and runs ten times slower.

mod dispatch;
mod dual;
mod functions;
mod lanes;
mod real;
mod scalar;

pub use dispatch::{Cpu, Job, Level};
pub use functions::{LogSum, exp, ln, logistic, logistic_of_bounded, normal_cdf, tanh};
pub use real::{Mask, Real};

/// Lets a closure that has a name take `#[inline(always)]`, which Rust allows only on an argument.
#[inline(always)]
pub fn inlined<F>(closure: F) -> F {
    closure
}
