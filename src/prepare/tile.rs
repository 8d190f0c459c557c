//! A stretch of prepared rows, in columns.
//!
//! The engine takes a tile a *step* at a time. A step is one row or, with [`Shape::Lanes`], up to
//! [`ROWS_IN_LANES`] rows that share no entity. A row's *position* is its step and its lane. The
//! participants of a step follow each other, side a's first, and each has those lanes too.

use std::ops::Range;

use super::ROWS_IN_LANES;
use crate::error::Result;
use crate::matches::ABSENT;
use crate::memory;

#[derive(Clone, Copy, Default, Debug, PartialEq)]
pub enum Shape {
    /// Only `plain` is filled.
    #[default]
    Plain,
    /// One against one without periods, a row in each step.
    OneOnOne,
    /// The same, with rows in lanes.
    Lanes,
    /// Any rows, one in each step.
    General,
}

/// One thread writes a tile while another reads the one before it. The alignment keeps them out of
/// each other's cache lines.
#[derive(Clone, Default)]
#[repr(align(128))]
pub struct Tile {
    /// The rows of the batch that are in it.
    pub rows: Range<usize>,
    /// How many slots each roster had by the end of them.
    pub slots: Vec<usize>,
    /// No `played` is above this.
    pub most_played: u32,
    pub shape: Shape,
    pub plain: Vec<PlainRow>,

    pub steps: usize,
    /// With lanes: each row's position, and the row at each position or [`ABSENT`].
    pub positions: Vec<u32>,
    pub row_at: Vec<u32>,
    /// By step, for a plan with newcomers: whether its first row has one.
    pub debuts: Vec<bool>,

    /// By position. The score is NaN, and the weight 0, for a fixture and for an empty lane.
    pub score: Vec<f64>,
    pub weight: Vec<f64>,
    /// By position: all ones if the row is not rated, which turns any slot into [`ABSENT`].
    pub unrated: Vec<u32>,
    /// By position, for each of the plan's inputs.
    pub inputs: Vec<Vec<f64>>,

    /// By row: the rated rows before it, or before its period.
    pub played: Vec<u32>,
    /// By row, if there are periods: whether an earlier row opened its period.
    pub continues: Vec<bool>,

    /// For teams, row i has the participants `bounds[i]..bounds[i + 1]`. A share is 1 / the size
    /// of the team: positive on side a, negative on side b.
    pub bounds: Vec<usize>,
    pub shares: Vec<f64>,
    pub rosters: Vec<RosterColumns>,
    /// If they were asked for, for each input that belongs to the entity in every context: each
    /// participant's own value before and after its match.
    pub own_values: Vec<Vec<[f64; 2]>>,
}

/// A row of one against one for a plain model, in a third of the bytes that the columns take.
#[derive(Clone, Copy, Default)]
pub struct PlainRow {
    pub slots: [u32; 2],
    pub played: [u32; 2],
    pub score: f64,
    pub weight: f64,
}

#[derive(Clone, Default)]
pub struct RosterColumns {
    pub own: Participants,
    /// Slots in other contexts, which count here but learn nothing, with the index of each transfer.
    /// A participant's first such slot is in the first of these, and so on.
    pub transfers: Vec<(Participants, Vec<u16>)>,
}

/// One slot's part in one row.
#[derive(Clone, Copy)]
pub struct Participant {
    /// [`ABSENT`] for a null context, and for a newcomer in a row that is not rated.
    pub slot: u32,
    /// Rated matches before this row, or before its period. At 0, this is a debut.
    pub played: u32,
    /// The days and the new seasons since the slot was last brought up to date.
    pub idle: f64,
    pub seasons: u16,
    /// Whether the slot has played in this row's period already.
    pub in_period: bool,
}

/// A column for each field of [`Participant`]. The last two are empty if nothing needs them.
#[derive(Clone, Default)]
pub struct Participants {
    pub slots: Vec<u32>,
    pub played: Vec<u32>,
    pub idle: Vec<f64>,
    pub seasons: Vec<u16>,
    pub in_period: Vec<bool>,
}

/// How long the columns of [`Participants`] are.
#[derive(Clone, Copy)]
pub struct Lengths {
    pub participants: usize,
    pub seasons: bool,
    pub periods: bool,
}

impl Participants {
    /// Fills the columns with participants that take no part.
    #[inline(always)]
    pub(super) fn reset(
        &mut self,
        Lengths { participants, seasons, periods }: Lengths,
    ) -> Result<()> {
        memory::refill(&mut self.slots, participants, ABSENT)?;
        memory::refill(&mut self.played, participants, 1)?;
        memory::refill(&mut self.idle, participants, 0.0)?;
        memory::refill(&mut self.seasons, if seasons { participants } else { 0 }, 0)?;
        memory::refill(&mut self.in_period, if periods { participants } else { 0 }, false)
    }

    #[inline(always)]
    pub(super) fn set(&mut self, at: u32, participant: Participant) {
        let (at, Participant { slot, played, idle, seasons, in_period }) =
            (at as usize, participant);
        (self.slots[at], self.played[at], self.idle[at]) = (slot, played, idle);
        if let Some(place) = self.seasons.get_mut(at) {
            *place = seasons;
        }
        if let Some(place) = self.in_period.get_mut(at) {
            *place = in_period;
        }
    }

    fn bytes(&self) -> usize {
        16 * self.slots.len() + 2 * self.seasons.len() + self.in_period.len()
    }
}

impl Tile {
    #[inline(always)]
    pub fn has_periods(&self) -> bool {
        !self.continues.is_empty()
    }

    /// How many participants the steps before `step` have.
    #[inline(always)]
    pub fn participants_before(&self, step: usize) -> usize {
        self.bounds.get(step).copied().unwrap_or(2 * step)
    }

    #[inline(always)]
    pub fn share(&self, participant: usize) -> f64 {
        self.shares.get(participant).copied().unwrap_or([1.0, -1.0][participant % 2])
    }

    /// Where a row's participant on this side is, with lanes.
    #[inline(always)]
    pub(super) fn place_in_lanes(position: u32, side: u32) -> u32 {
        position + (position / ROWS_IN_LANES as u32 + side) * ROWS_IN_LANES as u32
    }

    /// Where the participants of the row at a position are.
    pub fn places(&self, position: usize) -> impl Iterator<Item = usize> {
        let lanes = if self.shape == Shape::Lanes { ROWS_IN_LANES } else { 1 };
        let participants = self.participants_before(position / lanes)
            ..self.participants_before(position / lanes + 1);
        participants.map(move |participant| participant * lanes + position % lanes)
    }

    /// Roughly the memory held.
    pub fn bytes(&self) -> usize {
        let rosters = self.rosters.iter().map(|roster| {
            let transfers =
                roster.transfers.iter().map(|(from, index)| from.bytes() + 2 * index.len());
            roster.own.bytes() + transfers.sum::<usize>()
        });
        size_of_val(self.plain.as_slice())
            + self.score.len() * (32 + 8 * self.inputs.len())
            + 8 * (self.bounds.len() + self.shares.len())
            + rosters.sum::<usize>()
    }
}
