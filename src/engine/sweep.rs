//! Many parameter sets over the same matches: blocks of lanes, shared among threads.

use std::sync::Arc;

use super::block::{self, AnyBlock, NewBlock};
use super::play::Pass;
use crate::error::Result;
use crate::ledger::{Access, Ledger, Reel, Shelf, Tape};
use crate::matches::Batch;
use crate::math::{Level, Width, with_real};
use crate::memory;
use crate::metrics::{Totals, Window};
use crate::model::{Model, Sets};
use crate::threads::Crew;

/// One wave of a sweep. It starts with all its sets, and sheds the last ones whenever their
/// state would outgrow the budget: those are for the next wave.
pub struct Sweep {
    pub ledger: Ledger,
    model: Arc<Model>,
    sets: Vec<f64>,
    params: usize,
    numbers: (Level, Width),
    /// The most bytes, and the most blocks, to keep from one tape to the next.
    budget: (usize, usize),
    /// A block exists from its first tape to its last.
    blocks: Vec<Option<Box<dyn AnyBlock>>>,
    totals: Vec<Totals>,
}

impl Sweep {
    /// The number type for a thread's share of the sets.
    pub fn numbers(level: Level, single: bool, sets: usize) -> (Level, Width) {
        let few = sets <= block::shape(level, Width::ManyDoubles).0;
        let width = match (single, few) {
            (true, _) => Width::MostSingles,
            (false, true) => Width::ManyDoubles,
            (false, false) => Width::MostDoubles,
        };
        (level, width)
    }

    pub fn new(
        ledger: Ledger,
        model: Model,
        sets: Sets,
        numbers: (Level, Width),
        budget: (usize, usize),
    ) -> Result<Self> {
        let (lanes, _) = block::shape(numbers.0, numbers.1);
        Ok(Self {
            ledger,
            model: Arc::new(model),
            sets: memory::collect(sets.values.iter().copied())?,
            params: sets.width,
            numbers,
            budget,
            blocks: memory::filled(sets.count().div_ceil(lanes), None)?,
            totals: memory::filled(sets.count(), Totals::default())?,
        })
    }

    /// The totals of the sets that are still in the wave.
    pub fn totals(&self) -> &[Totals] {
        &self.totals
    }

    /// How many sets the budget holds, with this many slots in each roster.
    pub fn capacity(&self, slots: &[usize], periods: bool) -> usize {
        capacity(&self.model, self.numbers, self.budget, slots, periods)
    }

    /// Scores a batch that the ledger has admitted. Nothing is kept after the `last` one.
    pub fn score(
        &mut self,
        batch: &Batch,
        window: Window,
        last: bool,
        shelf: Option<&mut Shelf>,
        crew: &Crew,
    ) -> Result<()> {
        let Self { ledger, model, blocks, totals, .. } = self;
        let (numbers @ (level, width), budget) = (self.numbers, self.budget);
        let (lanes, _) = block::shape(level, width);
        let sets = Sets { values: &self.sets, width: self.params };
        let plain = model.is_plain();
        let tile = if plain { 1 << 18 } else { 1 << 17 };
        let mut play = |tape: &Tape| {
            let last = last && tape.rows.end == batch.rows;
            // On the only tape a thread holds one block at a time, however many there are.
            if !last || blocks.iter().any(Option::is_some) {
                totals.truncate(capacity(
                    model,
                    numbers,
                    budget,
                    &tape.slots,
                    batch.periods.is_some(),
                ));
                blocks.truncate(totals.len().div_ceil(lanes));
            }
            let rows = blocks.len() * tape.rows.len();
            let tasks = blocks.iter_mut().zip(totals.chunks_mut(lanes)).enumerate();
            crew.each(rows, tasks, |(index, (place, totals))| {
                let recipe = NewBlock { model, sets: sets.block(index, lanes), shares: &[] };
                let mut block = place.take().map_or_else(|| with_real(level, width, recipe), Ok)?;
                block.score(Pass { batch, tape, crew }, window, totals)?;
                *place = (!last).then_some(block);
                Ok(())
            })
        };
        match shelf {
            Some(shelf) => shelf.play(ledger, batch, (plain, tile), crew, play),
            None => {
                Reel::default()
                    .unwind(ledger, batch, (Access::Write, plain, tile), crew, |tape| play(tape))
            }
        }
    }
}

fn capacity(
    model: &Model,
    (level, width): (Level, Width),
    (most_bytes, most_blocks): (usize, usize),
    slots: &[usize],
    periods: bool,
) -> usize {
    let (lanes, bytes) = block::shape(level, width);
    let block = block::footprint(model, slots, periods, bytes);
    (most_bytes / block).clamp(1, most_blocks) * lanes
}
