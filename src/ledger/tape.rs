//! A tile of rows, with everything about them that no parameter can change.

use std::ops::Range;

/// One slot's part in one row. A match is a list of these signed terms, so teams, contexts and
/// what carries between contexts are one mechanism.
#[derive(Clone, Copy)]
pub struct Appearance {
    /// [`crate::matches::ABSENT`] for a newcomer in a row that teaches nothing.
    pub slot: u32,
    /// Rated matches before this row, or before its period.
    pub played: u32,
    /// 1 / the size of the team: positive on side a, negative on side b.
    pub share: f64,
    /// Days since the slot was last brought up to date.
    pub idle: f64,
    /// Whether the slot has played in this row's period already.
    pub seated: bool,
    pub debut: bool,
    pub new_season: bool,
    /// For another context's slot, which counts here but learns nothing: the index of its carry.
    pub carry: Option<u16>,
}

/// What all lanes know about a row as a whole.
#[derive(Clone, Copy, Default)]
pub struct Row {
    /// Rated rows before this one, or before its period.
    pub rated: u32,
    pub in_period: bool,
    /// Whether an earlier row opened its period.
    pub continues: bool,
}

/// The rows of a tape. Rows are counted from the tape's start, and so are seats, which number a
/// roster's appearances.
pub trait Cast {
    /// Whether this serves only plain models, so that the compiler may drop every other part.
    const PLAIN: bool;

    fn row(&self, row: usize) -> Row;
    fn each(&self, roster: usize, row: usize, visit: impl FnMut(usize, Appearance));
    fn feature(&self, feature: usize, row: usize) -> f64;
}

#[derive(Default)]
pub struct Tape {
    /// The rows of the batch that are on it.
    pub rows: Range<usize>,
    /// How many slots each roster had by the end of them.
    pub slots: Vec<usize>,
    /// No `played` or `rated` is above this.
    pub most_played: u32,
    /// Which of the two below holds the rows.
    pub plain: bool,
    pub duels: Duels,
    pub lineups: Lineups,
}

/// One against one, row by row, for plain models: a quarter of the bytes of a [`Lineups`].
#[derive(Default)]
pub struct Duels(pub(super) Vec<[Duelist; 2]>);

#[derive(Clone, Copy, Default)]
pub(super) struct Duelist {
    pub slot: u32,
    pub played: u32,
}

impl Duelist {
    #[inline(always)]
    fn appearance(self, share: f64) -> Appearance {
        let Self { slot, played } = self;
        let (seated, debut, new_season) = (false, false, false);
        Appearance { slot, played, share, idle: 0.0, seated, debut, new_season, carry: None }
    }
}

impl Cast for Duels {
    const PLAIN: bool = true;

    #[inline(always)]
    fn row(&self, _: usize) -> Row {
        Row { rated: 0, in_period: false, continues: false }
    }

    #[inline(always)]
    fn each(&self, _: usize, row: usize, mut visit: impl FnMut(usize, Appearance)) {
        let [a, b] = self.0[row];
        visit(2 * row, a.appearance(1.0));
        visit(2 * row + 1, b.appearance(-1.0));
    }

    #[inline(always)]
    fn feature(&self, _: usize, _: usize) -> f64 {
        0.0
    }
}

#[derive(Default)]
pub struct Lineups {
    pub(super) rows: Vec<Row>,
    pub(super) rosters: Vec<Lineup>,
    /// For each feature, side a's mean less side b's in each row.
    pub(super) features: Vec<Vec<f64>>,
}

/// One roster's appearances. Those of row i are `bounds[i]..bounds[i + 1]`.
#[derive(Default)]
pub(super) struct Lineup {
    pub appearances: Vec<Appearance>,
    pub bounds: Vec<usize>,
}

impl Cast for Lineups {
    const PLAIN: bool = false;

    #[inline(always)]
    fn row(&self, row: usize) -> Row {
        self.rows[row]
    }

    #[inline(always)]
    fn each(&self, roster: usize, row: usize, mut visit: impl FnMut(usize, Appearance)) {
        let Lineup { appearances, bounds } = &self.rosters[roster];
        let seats = bounds[row]..bounds[row + 1];
        for (seat, &appearance) in seats.clone().zip(&appearances[seats]) {
            visit(seat, appearance);
        }
    }

    #[inline(always)]
    fn feature(&self, feature: usize, row: usize) -> f64 {
        self.features[feature][row]
    }
}
