//! Where the history stands: the last rated time, the open period and the season.

use crate::error::{Error, Result};
use crate::matches::{ABSENT, Batch};

/// Rows whose order is unknown share one: those of a period, and those that tie in time and order.
pub type TieGroup = u64;

#[derive(Clone, Copy)]
pub struct Clock {
    /// NaN until a row with a time is rated.
    pub now: f64,
    pub ticks_per_day: f64,
    /// The value of the open period, or NaN.
    pub open_period: f64,
    /// How many periods have opened.
    pub periods: u64,
    pub tie_group: TieGroup,
    pub season: u32,
    /// Rated rows, for a regressor's K: all of them, and those before the open period.
    pub played: u32,
    pub played_before_period: u32,
    /// The last rated row's [`Batch::order`], or NaN.
    pub order: f64,
    /// A time after `now` up to which nothing was played, or NaN.
    pub idle_until: f64,
    /// How many rows have a digest.
    pub rated: u64,
}

/// When one row happens.
#[derive(Clone, Copy)]
pub struct When {
    pub time: f64,
    pub tie_group: TieGroup,
    /// The low bits of the number of its period, if it has one.
    pub period: Option<u32>,
    pub season: u32,
    /// Whether it has a result and some weight.
    pub rated: bool,
}

/// What places a row. NaN is none.
pub struct Keys {
    pub time: f64,
    pub order: f64,
    pub period: f64,
    pub season: u32,
}

impl Clock {
    pub const START: Self = Self {
        now: f64::NAN,
        ticks_per_day: 1.0,
        open_period: f64::NAN,
        periods: 0,
        tie_group: 0,
        season: ABSENT,
        played: 0,
        played_before_period: 0,
        order: f64::NAN,
        idle_until: f64::NAN,
        rated: 0,
    };

    /// Refuses a played row from the past.
    #[inline(always)]
    pub fn check(&self, time: f64, batch: &Batch, row: usize) -> Result<()> {
        if time < self.now && !batch.result(row).0.is_nan() {
            return Err(Error::Late { row: batch.input_row(row), time, now: self.now });
        }
        Ok(())
    }

    /// Whether a row belongs to a period that an earlier row opened.
    #[inline(always)]
    pub fn continues(&self, period: f64) -> bool {
        period == self.open_period
    }

    /// Whether it is unknown which came first, this row or the last rated one.
    #[inline(always)]
    fn ties(&self, Keys { time, order, .. }: &Keys) -> bool {
        let same = |ours: f64, theirs: f64| (ours == theirs) | (ours.is_nan() & theirs.is_nan());
        same(self.now, *time) & same(self.order, *order) & !(time.is_nan() & order.is_nan())
    }

    /// Places a row, and moves on to it if it is `rated`.
    #[inline(always)]
    pub fn place(&mut self, keys: &Keys, rated: bool) -> When {
        let continues = self.continues(keys.period);
        let periods = self.periods + u64::from(!continues & !keys.period.is_nan());
        let undated = if rated { self.now } else { self.now.max(self.idle_until) };
        let when = When {
            time: if keys.time.is_nan() { undated } else { keys.time },
            tie_group: self.tie_group + u64::from(!continues & !self.ties(keys)),
            period: (!keys.period.is_nan()).then_some(periods as u32),
            season: if keys.season == ABSENT { self.season } else { keys.season },
            rated,
        };
        if rated {
            *self = Self {
                now: when.time,
                open_period: keys.period,
                periods,
                tie_group: when.tie_group,
                season: when.season,
                played: self.played.saturating_add(1),
                played_before_period: self.played_before(continues),
                order: keys.order,
                idle_until: f64::NAN,
                ..*self
            };
        }
        when
    }

    /// Rated rows before the next row, or before the period that it `continues`.
    #[inline(always)]
    pub fn played_before(&self, continues: bool) -> u32 {
        if continues { self.played_before_period } else { self.played }
    }
}

/// Never negative, and 0 if either time is unknown.
#[inline(always)]
pub fn days_between(earlier: f64, later: f64, ticks_per_day: f64) -> f64 {
    let days = (later - earlier) / ticks_per_day;
    if days > 0.0 { days } else { 0.0 }
}
