//! A metric's exact derivatives, from a replay in dual numbers.
//!
//! Each block carries the derivatives along a few directions, and blocks are shared among threads.

use std::sync::Arc;

use super::block::Block;
use super::sink::{Metrics, Scored};
use crate::error::Result;
use crate::matches::{Batch, Sides};
use crate::math::{Cpu, Job, Level, Mask, Real};
use crate::memory;
use crate::metrics::{Sums, Totals, Window};
use crate::model::outcome::{Forecast, Kind};
use crate::model::{Model, Sets};
use crate::prepare::{Cache, Preparer, Tile, Tiling};
use crate::threads::Workers;

pub struct Gradient {
    preparer: Preparer,
    plain: bool,
    blocks: Box<dyn Blocks>,
    sums: GradientSums,
}

/// Sums over the scored rows.
pub struct GradientSums {
    /// The loss is NaN if the model diverged.
    pub totals: Totals,
    /// Along each direction.
    pub gradient: Vec<f64>,
    /// Each row's gradient times its transpose, row after row.
    pub outer: Vec<f64>,
}

impl Gradient {
    /// The first of `sets` is the point, and each of the others a direction. `metric` is an index
    /// into [`Totals::to_array`].
    pub fn new(
        preparer: Preparer,
        model: Model,
        sets: Sets,
        metric: usize,
        level: Level,
    ) -> Result<Self> {
        let (directions, plain) = (sets.count() - 1, model.is_plain());
        let sums = GradientSums {
            totals: Totals::default(),
            gradient: memory::zeros(directions)?,
            outer: memory::zeros(directions * directions)?,
        };
        Ok(Self {
            preparer,
            plain,
            blocks: level.run(NewBlocks(Arc::new(model), sets, metric))?,
            sums,
        })
    }

    pub fn sums(&self) -> &GradientSums {
        &self.sums
    }

    pub fn score(
        &mut self,
        (sides, batch): (&Sides, &Batch),
        cache: Option<&Cache>,
        window: Window,
        workers: &Workers,
    ) -> Result<()> {
        let job = (sides, batch, Tiling::of(batch, self.plain, [1 << 14; 2]));
        Cache::run_or_prepare(cache, &mut self.preparer, job, workers, &mut |tile| {
            self.blocks.score(tile, window, &mut self.sums, workers)
        })
    }
}

trait Blocks: Send + Sync {
    fn score(
        &mut self,
        tile: &Tile,
        window: Window,
        sums: &mut GradientSums,
        workers: &Workers,
    ) -> Result<()>;
}

struct NewBlocks<'a>(Arc<Model>, Sets<'a>, usize);

impl Job for NewBlocks<'_> {
    type Output = Result<Box<dyn Blocks>>;

    fn run<C: Cpu>(self) -> Self::Output {
        let Self(model, Sets { values, width }, metric) = self;
        let (point, directions) = values.split_at(width);
        let blocks = directions.chunks((C::Dual::LANES - 1) * width).map(|directions| {
            let block = Block::<C::Dual>::new(
                &model,
                Sets { values: &[point, directions].concat(), width },
            )?;
            Ok((block, RowGradients { metric, sums: Sums::empty(), rows: Vec::new(), sound: true }))
        });
        Ok(Box::new(blocks.collect::<Result<Vec<_>>>()?))
    }
}

/// The metric in each scored row of a tile, and the sums of all metrics so far.
struct RowGradients<D> {
    metric: usize,
    sums: Sums<D>,
    rows: Vec<D>,
    sound: bool,
}

impl<D: Real> Metrics<D> for &mut RowGradients<D> {
    #[inline(always)]
    fn add(&mut self, kind: Kind, forecast: &Forecast<D>, score: f64) {
        let mut row = Sums::empty();
        row.add(kind, forecast, score);
        self.rows.push(row.total(self.metric));
        self.sums.merge(&row);
    }
}

impl<D: Real> Blocks for Vec<(Block<D>, RowGradients<D>)> {
    fn score(
        &mut self,
        tile: &Tile,
        window: Window,
        sums: &mut GradientSums,
        workers: &Workers,
    ) -> Result<()> {
        let (rows, directions, per_block) = (tile.rows.len(), sums.gradient.len(), D::LANES - 1);
        workers.each(4 * rows * self.len(), self.iter_mut(), |(block, gradients)| {
            gradients.rows.clear();
            memory::reserve(&mut gradients.rows, rows)?;
            block.make_room(tile, None)?;
            let mut sink = Scored { window, first: tile.rows.start, metrics: &mut *gradients };
            gradients.sound &= block.rate(tile, 0..rows, &mut sink)?.lanes.all();
            workers.progress(0)
        })?;
        let blocks: &Self = self;
        let tasks = sums.outer.chunks_mut(per_block * directions).zip(blocks);
        workers.each(
            blocks[0].1.rows.len() * blocks.len().pow(2),
            tasks,
            |(outer, (_, ours))| {
                for (index, (_, theirs)) in blocks.iter().enumerate() {
                    add_outer_product(
                        &ours.rows,
                        &theirs.rows,
                        outer.chunks_mut(directions),
                        index * per_block,
                    );
                }
                workers.progress(0)
            },
        )?;
        for (gradient, (_, ours)) in sums.gradient.chunks_mut(per_block).zip(blocks) {
            let total = ours.sums.total(ours.metric);
            gradient
                .iter_mut()
                .enumerate()
                .for_each(|(index, slope)| *slope = total.lane(index + 1));
        }
        let (first, mut totals) = (&blocks[0].1, [Totals::default()]);
        first.sums.add_to(&mut totals);
        sums.totals =
            Totals { loss: if first.sound { totals[0].loss } else { f64::NAN }, ..totals[0] };
        Ok(())
    }
}

/// Adds the sum over rows of `left`'s derivatives times `right`'s to some rows of a matrix, from
/// the column `first` on.
#[inline(never)]
fn add_outer_product<'a, D: Real>(
    left: &[D],
    right: &[D],
    matrix: impl Iterator<Item = &'a mut [f64]>,
    first: usize,
) {
    /// Rows that stay in the first-level cache.
    const AT_A_TIME: usize = 64;
    let mut matrix: Vec<_> = matrix.collect();
    let mut sums = vec![D::zero(); matrix.len().next_multiple_of(2)];
    D::vectorize(
        #[inline(always)]
        || {
            for (left, right) in left.chunks(AT_A_TIME).zip(right.chunks(AT_A_TIME)) {
                // Two sums at a time hide the wait for each addition.
                for (index, [one, other]) in sums.as_chunks_mut::<2>().0.iter_mut().enumerate() {
                    let mut pair = [*one, *other];
                    for (left, &right) in left.iter().zip(right) {
                        pair[0] += right * left.lane(2 * index + 1);
                        pair[1] += right * left.lane(2 * index + 2);
                    }
                    [*one, *other] = pair;
                }
            }
        },
    );
    for (row, sum) in matrix.iter_mut().zip(&sums) {
        let cells = row[first..].iter_mut().take(D::LANES - 1);
        cells.enumerate().for_each(|(index, cell)| *cell += sum.lane(index + 1));
    }
}
