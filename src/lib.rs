//! Generalized Elo as online regression: forecast a match, record the forecast, take one step.
//!
//! Data flows one way. [`matches`] holds the rows. The [`ledger`] works out once whatever does not
//! depend on the parameters. The [`engine`] then applies a [`model`]'s rules, which are generic
//! over [`math::Real`]: one lane is a replay, and many lanes are a sweep or an ensemble.

pub mod engine;
pub mod error;
#[cfg(target_os = "linux")]
mod huge_pages;
pub mod journal;
pub mod ledger;
pub mod matches;
pub mod math;
pub mod memory;
pub mod metrics;
pub mod model;
pub mod order_free;
#[cfg(feature = "python")]
mod python;
pub mod threads;
