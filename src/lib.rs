//! Generalized Elo as online regression: forecast a match, record the forecast, take one step.
//!
//! Data flows one way. [`matches`] holds the rows, and [`prepare`] works out once whatever does not
//! depend on the parameters. The [`engine`] then applies a [`model`]'s formulas, which are generic
//! over [`math::Real`]: its lanes hold parameter sets, independent rows or derivatives.

pub mod engine;
pub mod error;
#[cfg(target_os = "linux")]
mod huge_pages;
pub mod matches;
pub mod math;
pub mod memory;
pub mod metrics;
pub mod model;
pub mod order_free;
pub mod prepare;
#[cfg(feature = "python")]
mod python;
pub mod threads;
pub mod undo;
