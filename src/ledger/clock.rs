//! Where the history stands: the last rated time, the open period and the season.

use crate::error::{Error, Result};
use crate::matches::{ABSENT, Batch};

/// Rows that cannot be put in order share a moment: those of one period, or of one time.
pub type Moment = u64;

#[derive(Clone, Copy)]
pub struct Clock {
    /// NaN until a row with a time is rated.
    pub now: f64,
    pub ticks_per_day: f64,
    /// The value of the open period, or NaN.
    pub open_period: f64,
    /// How many periods have opened.
    pub periods: u64,
    pub moment: Moment,
    pub season: u32,
    /// Rated rows: all of them, and those before the open period.
    pub rated: u32,
    pub rated_before_period: u32,
}

/// When one row happens.
#[derive(Clone, Copy)]
pub struct When {
    pub time: f64,
    pub ticks_per_day: f64,
    /// The number of the open period, if the row belongs to it.
    pub period: Option<u64>,
    /// Whether an earlier row opened that period.
    pub continues: bool,
    pub moment: Moment,
    pub season: u32,
    /// Rated rows before this one, or before its period.
    pub rated: u32,
}

impl When {
    /// Never negative, and 0 if either time is unknown.
    #[inline(always)]
    pub fn days_since(&self, earlier: f64) -> f64 {
        ((self.time - earlier) / self.ticks_per_day).max(0.0)
    }
}

impl Clock {
    pub const START: Self = Self {
        now: f64::NAN,
        ticks_per_day: 1.0,
        open_period: f64::NAN,
        periods: 0,
        moment: 0,
        season: ABSENT,
        rated: 0,
        rated_before_period: 0,
    };

    /// Refuses a played row from the past.
    #[inline(always)]
    pub fn check(&self, time: f64, batch: &Batch, row: usize) -> Result<()> {
        if time < self.now && !batch.result(row).0.is_nan() {
            return Err(Error::Late { row: batch.input_row(row), time, now: self.now });
        }
        Ok(())
    }

    /// Places a row. Its `time` and `period` are NaN where it has none.
    #[inline(always)]
    pub fn place(&self, time: f64, period: f64, season: Option<u32>, tied: bool) -> When {
        let continues = period == self.open_period;
        When {
            time: if time.is_nan() { self.now } else { time },
            ticks_per_day: self.ticks_per_day,
            period: (!period.is_nan()).then_some(self.periods + u64::from(!continues)),
            continues,
            moment: self.moment + u64::from(!continues && !tied),
            season: season.unwrap_or(self.season),
            rated: if continues { self.rated_before_period } else { self.rated },
        }
    }

    /// Moves on to a rated row.
    #[inline(always)]
    pub fn advance(&mut self, when: &When, period: f64) {
        self.now = when.time;
        self.open_period = period;
        self.periods = when.period.unwrap_or(self.periods);
        self.moment = when.moment;
        self.season = when.season;
        self.rated_before_period = when.rated;
        self.rated = self.rated.saturating_add(1);
    }
}
