//! A tile of rows, with everything about them that no parameter can change.

use std::ops::Range;

use crate::memory;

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
#[derive(Clone, Copy)]
pub struct Row {
    /// NaN for a fixture.
    pub score: f64,
    /// 0 for any row that teaches nothing.
    pub weight: f64,
    /// Rated rows before this one, or before its period.
    pub rated: u32,
    pub in_period: bool,
    /// Whether an earlier row opened its period.
    pub continues: bool,
}

impl Row {
    #[inline(always)]
    pub fn teaches(&self) -> bool {
        self.weight > 0.0
    }
}

/// The rows of a tape, counted from its start.
pub trait Track: Copy {
    type Cast: Cast;

    fn cast(self, row: usize) -> Self::Cast;
}

/// One row and who is in it.
pub trait Cast {
    /// Whether this serves only plain models, so that the compiler may drop every other part.
    const PLAIN: bool;
    /// Whether it serves only logistic outcomes, to the same end.
    const LOGISTIC: bool;

    fn row(&self) -> Row;
    /// Visits a roster's appearances, each with its seat: its number among those on the tape.
    fn each(&self, roster: usize, visit: impl FnMut(usize, Appearance));
    fn feature(&self, feature: usize) -> f64;
}

/// One thread lengthens a tape's vectors in every row while another reads the tape before it. The
/// alignment, here and below, keeps their lengths out of each other's cache lines.
#[derive(Default)]
#[repr(align(128))]
pub struct Tape {
    /// The rows of the batch that are on it.
    pub rows: Range<usize>,
    /// How many slots each roster had by the end of them.
    pub slots: Vec<usize>,
    /// No `played` or `rated` is above this.
    pub most_played: u32,
    /// Which of the two below holds the rows.
    pub plain: bool,
    pub duels: Vec<Duel>,
    pub lineups: Lineups,
}

impl Tape {
    /// Roughly the memory held.
    pub fn bytes(&self) -> usize {
        let Lineups { rows, rosters, features } = &self.lineups;
        let lineups = rosters
            .iter()
            .map(|lineup| size_of_val(&*lineup.appearances) + size_of_val(&*lineup.bounds));
        let features = features.iter().map(|values| size_of_val(&*values.0));
        size_of_val(&*self.duels) + size_of_val(&**rows) + lineups.chain(features).sum::<usize>()
    }
}

/// A row of one against one for a plain model, in a third of the bytes that [`Lineups`] take.
#[derive(Clone, Copy, Default)]
pub struct Duel {
    pub slots: [u32; 2],
    pub played: [u32; 2],
    pub score: f64,
    pub weight: f64,
}

impl Duel {
    #[inline(always)]
    fn appearance(&self, side: usize, share: f64) -> Appearance {
        let (slot, played) = (self.slots[side], self.played[side]);
        let (seated, debut, new_season) = (false, false, false);
        Appearance { slot, played, share, idle: 0.0, seated, debut, new_season, carry: None }
    }
}

impl Track for &[Duel] {
    type Cast = (Duel, usize);

    #[inline(always)]
    fn cast(self, row: usize) -> Self::Cast {
        (self[row], row)
    }
}

impl Cast for (Duel, usize) {
    const PLAIN: bool = true;
    const LOGISTIC: bool = true;

    #[inline(always)]
    fn row(&self) -> Row {
        let Duel { score, weight, .. } = self.0;
        Row { score, weight, rated: 0, in_period: false, continues: false }
    }

    #[inline(always)]
    fn each(&self, _: usize, mut visit: impl FnMut(usize, Appearance)) {
        let (duel, row) = self;
        visit(2 * row, duel.appearance(0, 1.0));
        visit(2 * row + 1, duel.appearance(1, -1.0));
    }

    #[inline(always)]
    fn feature(&self, _: usize) -> f64 {
        0.0
    }
}

#[derive(Default)]
pub struct Lineups {
    pub(super) rows: Vec<Row>,
    pub(super) rosters: Vec<Lineup>,
    pub(super) features: Vec<Differences>,
}

/// For one feature, side a's mean less side b's in each row.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Differences(pub Vec<f64>);

/// One roster's appearances. Those of row i are `bounds[i]..bounds[i + 1]`.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Lineup {
    pub appearances: Vec<Appearance>,
    pub bounds: Vec<usize>,
}

impl Lineup {
    /// A row's first seat, and its appearances.
    #[inline(always)]
    pub fn of_row(&self, row: usize) -> (usize, &[Appearance]) {
        let end = self.bounds[row + 1];
        memory::prefetch(&self.appearances, end + 32);
        memory::prefetch(&self.bounds, row + 64);
        (self.bounds[row], &self.appearances[self.bounds[row]..end])
    }
}

impl Track for &Lineups {
    type Cast = (Self, usize);

    #[inline(always)]
    fn cast(self, row: usize) -> Self::Cast {
        (self, row)
    }
}

impl Cast for (&Lineups, usize) {
    const PLAIN: bool = false;
    const LOGISTIC: bool = false;

    #[inline(always)]
    fn row(&self) -> Row {
        memory::prefetch(&self.0.rows, self.1 + 32);
        self.0.rows[self.1]
    }

    #[inline(always)]
    fn each(&self, roster: usize, mut visit: impl FnMut(usize, Appearance)) {
        let (first, appearances) = self.0.rosters[roster].of_row(self.1);
        for (seat, &appearance) in (first..).zip(appearances) {
            visit(seat, appearance);
        }
    }

    #[inline(always)]
    fn feature(&self, feature: usize) -> f64 {
        let Differences(values) = &self.0.features[feature];
        memory::prefetch(values, self.1 + 64);
        values[self.1]
    }
}

/// [`Lineups`] in their commonest use, which the compiler can make twice as fast: a logistic outcome
/// and one against one, with nothing carried between contexts.
#[derive(Clone, Copy)]
pub struct Pairs<'a, const PERIODS: bool>(pub &'a Lineups);

impl<const PERIODS: bool> Track for Pairs<'_, PERIODS> {
    type Cast = (Self, usize);

    #[inline(always)]
    fn cast(self, row: usize) -> Self::Cast {
        (self, row)
    }
}

impl<const PERIODS: bool> Cast for (Pairs<'_, PERIODS>, usize) {
    const PLAIN: bool = false;
    const LOGISTIC: bool = true;

    #[inline(always)]
    fn row(&self) -> Row {
        let row = (self.0.0, self.1).row();
        Row { in_period: PERIODS && row.in_period, continues: PERIODS && row.continues, ..row }
    }

    #[inline(always)]
    fn each(&self, roster: usize, mut visit: impl FnMut(usize, Appearance)) {
        let (seat, appearances) = self.0.0.rosters[roster].of_row(self.1);
        if let &[a, b] = appearances {
            visit(seat, Appearance { share: 1.0, seated: PERIODS && a.seated, carry: None, ..a });
            visit(
                seat + 1,
                Appearance { share: -1.0, seated: PERIODS && b.seated, carry: None, ..b },
            );
        }
    }

    #[inline(always)]
    fn feature(&self, feature: usize) -> f64 {
        (self.0.0, self.1).feature(feature)
    }
}
