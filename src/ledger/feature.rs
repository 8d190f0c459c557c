//! Numbers that the engine keeps about each entity from its earlier rows.

use serde::Deserialize;

use super::clock::{Moment, When};

#[derive(Clone, Deserialize)]
pub struct Feature {
    pub roster: usize,
    /// Columns with each side's amount, known once the match is over. Without them it is 1.
    pub amounts: Option<[usize; 2]>,
    pub rule: Rule,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "kind")]
pub enum Rule {
    /// ln(1 + matches).
    Experience,
    /// The sum of earlier amounts, each halved for every `half_life` days since.
    Activity { half_life: f64 },
    /// ln(1 + days since the last match / unit), and 0 before the first.
    TimeOff { unit: f64 },
    /// The amount in the last match.
    Previous,
}

#[derive(Clone, Copy)]
pub struct Trace {
    pub value: f64,
    pub time: f64,
}

/// Rows of one moment must not see each other, or a final listed first would give away who won the
/// semi-final. So a memory also keeps its trace from before the last moment that it was in.
#[derive(Clone, Copy)]
pub struct Memory {
    pub latest: Trace,
    pub settled: Trace,
    pub moment: Moment,
}

impl Memory {
    const NOTHING: Trace = Trace { value: 0.0, time: f64::NAN };
    pub const BLANK: Self = Self { latest: Self::NOTHING, settled: Self::NOTHING, moment: 0 };

    #[inline]
    fn visible(&self, when: &When) -> Trace {
        if self.moment == when.moment { self.settled } else { self.latest }
    }
}

impl Rule {
    #[inline]
    pub fn read(self, memory: &Memory, when: &When) -> f64 {
        let trace = memory.visible(when);
        match self {
            Self::Experience => (1.0 + trace.value).ln(),
            Self::Activity { half_life } => faded(trace, when, half_life),
            Self::TimeOff { unit } => (1.0 + when.days_since(trace.time) / unit).ln(),
            Self::Previous => trace.value,
        }
    }

    #[inline]
    pub fn write(self, memory: &mut Memory, amount: f64, when: &When) {
        let value = match self {
            Self::Experience => memory.latest.value + amount,
            Self::Activity { half_life } => faded(memory.latest, when, half_life) + amount,
            Self::TimeOff { .. } | Self::Previous => amount,
        };
        let latest = Trace { value, time: when.time };
        *memory = Memory { latest, settled: memory.visible(when), moment: when.moment };
    }
}

#[inline]
fn faded(trace: Trace, when: &When, half_life: f64) -> f64 {
    trace.value * (-when.days_since(trace.time) / half_life).exp2()
}
