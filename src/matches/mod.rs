//! Rows as the engine reads them: ids numbered, columns borrowed, everything in playing order.

mod batch;
mod counts;
mod encode;
mod ids;
mod interner;
mod sides;
mod span;

pub use batch::{Batch, Labels, OneMatch, Periods};
pub use counts::played_before;
pub use encode::{encode, encode_sides};
pub use ids::{Id, Ids};
pub use interner::{ABSENT, Interner, MOST_IDS};
pub use sides::{Side, SideView, Sides};
pub use span::{Span, copy_with_span};
