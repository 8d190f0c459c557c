//! Rows as the engine reads them: ids numbered, columns borrowed, everything in playing order.

mod batch;
mod counts;
mod encode;
mod ids;
mod interner;
mod look_alikes;
mod sides;
mod span;

pub use batch::{Batch, Labels, Periods};
pub use counts::played_before;
pub use encode::{encode, encode_sides};
pub use ids::{Id, Ids, mix};
pub use interner::{ABSENT, Interner, MOST_IDS};
pub use look_alikes::{LookAlikes, look_alike};
pub use sides::{Side, SideView, Sides};
pub use span::{Span, copy_with_span};
