//! Checked columns for a stretch of matches.

use super::SideView;

/// The first `rows` rows of some columns, in playing order.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub rows: usize,
    pub sides: [SideView<'a>; 2],
    /// Side a's result. NaN, or no column, is a fixture.
    pub score: Option<&'a [f64]>,
    pub weight: Option<&'a [f64]>,
    /// NaN, or no column, is the last rated time.
    pub time: Option<&'a [f64]>,
    /// How much of `time` makes one day, or one unit where times are plain numbers.
    pub ticks_per_day: f64,
    /// Equal for consecutive rows of one time whose order is unknown. Without it, all of them are.
    pub order: Option<&'a [f64]>,
    pub periods: Option<Periods<'a>>,
    /// The columns that the model asked for, in its order.
    /// One that is known only after a match is empty if there are no results.
    pub numbers: &'a [&'a [f64]],
    pub labels: &'a [Labels<'a>],
    /// Where each row stood in the input, for messages.
    pub input_rows: Option<&'a [i64]>,
}

#[derive(Clone, Copy)]
pub struct Labels<'a> {
    /// An index into `names`, or −1 for a null.
    pub codes: &'a [i32],
    pub names: &'a [String],
}

/// A period is a run of rated rows with one value.
#[derive(Clone, Copy)]
pub enum Periods<'a> {
    Numbers(&'a [f64]),
    /// The index of a column of `labels`.
    Labels(usize),
}

impl<'a> Batch<'a> {
    /// Matches that are still to be played, with nothing known but the sides.
    #[inline(always)]
    pub fn fixtures(sides: [SideView<'a>; 2]) -> Self {
        Self {
            rows: sides[0].rows(),
            sides,
            score: None,
            weight: None,
            time: None,
            ticks_per_day: 1.0,
            order: None,
            periods: None,
            numbers: &[],
            labels: &[],
            input_rows: None,
        }
    }

    /// A row's score, and its weight, which is 0 for a fixture.
    #[inline(always)]
    pub fn result(&self, row: usize) -> (f64, f64) {
        let score = self.score.map_or(f64::NAN, |score| score[row]);
        let weight = self.weight.map_or(1.0, |weight| weight[row]);
        (score, if score.is_nan() { 0.0 } else { weight })
    }

    /// NaN if the row has none.
    #[inline(always)]
    pub fn time_of(&self, row: usize) -> f64 {
        self.time.map_or(f64::NAN, |times| times[row])
    }

    /// How many entities appear, counting repeats, in the rows before `row`.
    #[inline]
    pub fn participants_before(&self, row: usize) -> usize {
        self.sides[0].before(row) + self.sides[1].before(row)
    }

    pub fn has_teams(&self) -> bool {
        self.sides.iter().any(|side| side.bounds.is_some())
    }

    pub fn input_row(&self, row: usize) -> usize {
        self.input_rows.map_or(row, |rows| rows[row] as usize)
    }
}
