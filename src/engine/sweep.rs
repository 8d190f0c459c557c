//! Many parameter sets over the same matches: blocks of lanes, shared among threads.

use std::sync::Arc;

use super::block::{self, Block};
use super::plain;
use super::sink::{Scored, Sink, Unscored};
use crate::error::Result;
use crate::matches::{Batch, Sides};
use crate::math::{Cpu, Job, Level, Mask, Real};
use crate::memory;
use crate::metrics::{SLICE, Sums, Totals, Window};
use crate::model::{Model, Sets};
use crate::prepare::{Cache, Preparer, Shape, Tile, Tiling};
use crate::threads::Workers;

type NewBlock = fn(&Arc<Model>, Sets) -> Result<Box<dyn Scorer>>;

/// Which of a [`Cpu`]'s number types a sweep runs in.
#[derive(Clone, Copy)]
pub struct Width {
    lanes: usize,
    /// What one number takes in all of them.
    bytes: usize,
    new_block: NewBlock,
}

impl Width {
    /// The best for a thread's share of the sets.
    pub fn choose(level: Level, single: bool, sets: usize) -> Self {
        struct Choice(bool, usize);

        impl Job for Choice {
            type Output = Width;

            fn run<C: Cpu>(self) -> Width {
                match self {
                    Self(true, _) => Width::of::<C::MostSingles>(),
                    Self(false, sets) if sets <= C::Doubles::LANES => Width::of::<C::Doubles>(),
                    Self(false, _) => Width::of::<C::MostDoubles>(),
                }
            }
        }

        level.run(Choice(single, sets))
    }

    fn of<R: Real>() -> Self {
        Self {
            lanes: R::LANES,
            bytes: size_of::<R>(),
            new_block: |model, sets| Ok(Box::new(Block::<R>::new(model, sets)?)),
        }
    }
}

trait Scorer: Send + Sync {
    /// Rates a tile and adds to each set's totals. A diverged set's loss becomes NaN.
    fn score(
        &mut self,
        tile: &Tile,
        window: Window,
        totals: &mut [Totals],
        workers: &Workers,
    ) -> Result<()>;
}

impl<R: Real> Scorer for Block<R> {
    fn score(
        &mut self,
        tile: &Tile,
        window: Window,
        totals: &mut [Totals],
        workers: &Workers,
    ) -> Result<()> {
        const BETWEEN_POLLS: usize = 16 * SLICE;
        let (first, rows) = (tile.rows.start, tile.rows.len());
        self.make_room(tile, None)?;
        R::vectorize(
            #[inline(always)]
            || {
                for start in (0..rows).step_by(SLICE) {
                    let slice = start..rows.min(start + SLICE);
                    let mut sink = Scored { window, first, metrics: Sums::<R>::empty() };
                    let scored = sink.wants_any(slice.clone());
                    // A loop of its own leaves a plain model the registers that the sums would take.
                    let sound = if tile.shape == Shape::Plain && !scored {
                        plain::rate(tile, slice.clone(), &mut self.learnt, &mut Unscored)
                    } else {
                        self.rate(tile, slice.clone(), &mut sink)?
                    };
                    if scored {
                        sink.metrics.add_to(totals);
                    }
                    if !sound.lanes.all() {
                        for (lane, totals) in totals.iter_mut().enumerate() {
                            totals.loss += if sound.lanes.lane(lane) { 0.0 } else { f64::NAN };
                        }
                    }
                    if slice.end.is_multiple_of(BETWEEN_POLLS) {
                        workers.progress(BETWEEN_POLLS * totals.len())?;
                    }
                }
                workers.progress(rows % BETWEEN_POLLS * totals.len())
            },
        )
    }
}

/// One wave of a sweep. It starts with all its sets, and sheds the last ones whenever their
/// state would outgrow the budget: those are for the next wave.
pub struct Sweep {
    preparer: Preparer,
    wave: Wave,
}

struct Wave {
    model: Arc<Model>,
    sets: Vec<f64>,
    params: usize,
    width: Width,
    /// The most bytes, and the most blocks, to keep from one tile to the next.
    budget: (usize, usize),
    /// A block exists from its first tile to its last.
    blocks: Vec<Option<Box<dyn Scorer>>>,
    totals: Vec<Totals>,
}

impl Sweep {
    pub fn new(
        preparer: Preparer,
        model: Model,
        sets: Sets,
        width: Width,
        budget: (usize, usize),
    ) -> Result<Self> {
        let wave = Wave {
            model: Arc::new(model),
            sets: memory::collect(sets.values.iter().copied())?,
            params: sets.width,
            width,
            budget,
            blocks: memory::collect((0..sets.count().div_ceil(width.lanes)).map(|_| None))?,
            totals: memory::filled(sets.count(), Totals::default())?,
        };
        Ok(Self { preparer, wave })
    }

    /// The totals of the sets that are still in the wave.
    pub fn totals(&self) -> &[Totals] {
        &self.wave.totals
    }

    /// How many sets the budget holds, with this many slots in every roster.
    pub fn capacity(&self, slots: usize, periods: bool) -> usize {
        self.wave.capacity(&self.preparer.slots().map(|_| slots).collect::<Vec<_>>(), periods)
    }

    /// Scores a batch. Nothing is kept after the `last` one.
    pub fn score(
        &mut self,
        (sides, batch): (&Sides, &Batch),
        cache: Option<&Cache>,
        (window, last): (Window, bool),
        workers: &Workers,
    ) -> Result<()> {
        let tiling = Tiling::of(batch, self.wave.model.is_plain(), [1 << 18, 1 << 16]);
        Cache::run_or_prepare(
            cache,
            &mut self.preparer,
            (sides, batch, tiling),
            workers,
            &mut |tile| {
                self.wave.score(
                    tile,
                    window,
                    (last && tile.rows.end == batch.rows, batch.periods.is_some()),
                    workers,
                )
            },
        )
    }
}

impl Wave {
    fn capacity(&self, slots: &[usize], periods: bool) -> usize {
        let (most_bytes, most_blocks) = self.budget;
        let block = block::footprint(&self.model, slots, periods, self.width.bytes);
        (most_bytes / block).clamp(1, most_blocks) * self.width.lanes
    }

    fn score(
        &mut self,
        tile: &Tile,
        window: Window,
        (last, periods): (bool, bool),
        workers: &Workers,
    ) -> Result<()> {
        let Width { lanes, new_block, .. } = self.width;
        // On the only tile a thread holds one block at a time, however many there are.
        if !last || self.blocks.iter().any(Option::is_some) {
            self.totals.truncate(self.capacity(&tile.slots, periods));
            self.blocks.truncate(self.totals.len().div_ceil(lanes));
        }
        let (sets, rows) =
            (Sets { values: &self.sets, width: self.params }, self.blocks.len() * tile.rows.len());
        let tasks = self.blocks.iter_mut().zip(self.totals.chunks_mut(lanes)).enumerate();
        workers.each(rows, tasks, |(index, (place, totals))| {
            let mut block = place
                .take()
                .map_or_else(|| new_block(&self.model, sets.block(index, lanes)), Ok)?;
            block.score(tile, window, totals, workers)?;
            *place = (!last).then_some(block);
            Ok(())
        })
    }
}
