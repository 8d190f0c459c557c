//! The bindings, and the only place that knows Python: extract, release the GIL, call, wrap.

mod batch;
mod call;
mod engine;
mod metrics;
mod one_match;
mod order_free;
mod program;
mod sides;
mod sweep;
mod texts;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const DIGEST_BASE: u64 = crate::prepare::DIGEST_BASE;
    #[pymodule_export]
    use super::batch::{Cache, row_hashes};
    #[pymodule_export]
    use super::call::{
        Diverged, Late, UnknownValue, simd_level, simd_levels, threads, threads_started,
    };
    #[pymodule_export]
    use super::engine::{Engine, Snapshot};
    #[pymodule_export]
    use super::metrics::{result_counts, scorelines, totals};
    #[pymodule_export]
    use super::order_free::{bootstrap, bradley_terry, pairings, repeated_rows};
    #[pymodule_export]
    use super::sides::{Encoder, Sides, copy_with_span, played_before};
    #[pymodule_export]
    use super::sweep::{Gradient, Wave};
    #[pymodule_export]
    use super::texts::{coded_texts, look_alikes};
}
