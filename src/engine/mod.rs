//! Stages 2 to 4, which take prepared rows a [`chunk`] at a time.
//!
//! 2. [`expand`] works out, a column at a time, what depends on the parameters but on no rating.
//! 3. [`update`] is the one sequential loop. It notes each row's sums before it learns from the
//!    result, so nothing can look ahead.
//! 4. [`forecast`] turns those sums into forecasts, for the rows that a [`sink`] wants.
//!
//! [`plain`] Elo has so little to do that it does all three in one loop.
//!
//! A [`State`] runs them for ratings and forecasts, a [`Sweep`] for metrics, and a [`Gradient`] for
//! their derivatives. [`Live`] makes a state's updates all or nothing.

mod block;
mod case;
mod cells;
mod chunk;
mod expand;
mod forecast;
mod gradient;
mod k_table;
mod layout;
mod live;
mod output;
mod plain;
mod plain_lanes;
mod pool;
mod record;
mod rule;
mod sink;
mod state;
mod sweep;
#[cfg(test)]
mod tests;
mod update;

pub use self::gradient::Gradient;
pub use self::live::{Live, Snapshot};
pub use self::output::Output;
pub use self::state::{Group, State};
pub use self::sweep::{Sweep, Width};
