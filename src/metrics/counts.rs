use super::Window;
use crate::model::outcome::Kind;

/// The sums over the scored rows that depend on the results alone.
#[derive(Clone, Copy, Default)]
pub struct ResultCounts {
    pub rows: u64,
    pub decisive: u64,
    /// For counts: Σ ln y!, and the loss of forecasts that equal the results.
    pub log_factorials: f64,
    pub least_loss: f64,
}

impl ResultCounts {
    pub fn of(kind: Kind, scores: &[f64], window: Window) -> Self {
        let mut counts = Self::default();
        for (row, &y) in scores.iter().enumerate().skip(window.first) {
            let scored = window.scores(row, y);
            counts.rows += u64::from(scored);
            counts.decisive += u64::from(scored && y != 0.5);
            if kind == Kind::Count && scored && y > 0.0 {
                counts.log_factorials += libm::lgamma(y + 1.0);
                counts.least_loss += y - y * y.ln();
            }
        }
        counts
    }
}
