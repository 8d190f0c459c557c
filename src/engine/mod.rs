//! The replay loop, its state and its recorders.
//!
//! One loop, in [`rate`], owns the order of forecast, record and update, so nothing can look ahead.
//! A [`State`] plays it for ratings and forecasts, a [`Sweep`] for metrics, and [`Live`] makes a
//! state's updates all or nothing.

mod abreast;
mod block;
mod cells;
mod k_table;
mod live;
mod play;
mod rate;
mod recorder;
mod state;
mod sums;
mod sweep;

pub use self::live::{Live, Snapshot};
pub use self::recorder::Want;
pub use self::state::{Group, State};
pub use self::sweep::Sweep;
