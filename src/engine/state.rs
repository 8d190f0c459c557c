//! The ratings of one model or of an ensemble, and passes over matches that record what they did.

use std::sync::Arc;

use super::output::Output;
use super::record::{NewRecorders, Recorder};
use crate::error::Result;
use crate::matches::{Batch, Labels, SideView, Sides};
use crate::math::Level;
use crate::memory;
use crate::model::{Model, Sets};
use crate::prepare::{Access, Cache, Pipeline, Preparer, Saved, Tile, Tiling};
use crate::threads::Workers;
use crate::undo::{Undo, Version};

/// Members of an ensemble that differ only in their parameters, and so can share lanes.
pub struct Group<'a> {
    pub model: Model,
    pub sets: Sets<'a>,
    pub shares: &'a [f64],
}

impl Group<'_> {
    /// A member's ratings count as much as they move the forecast: less at a high temperature.
    fn sharpened_shares(&self) -> impl Iterator<Item = f64> {
        self.shares.iter().enumerate().map(|(set, share)| {
            share * self.model.sharpness.map_or(1.0, |sharpness| self.sets.get(set, sharpness))
        })
    }
}

#[derive(Clone)]
pub struct State {
    pub preparer: Preparer,
    recorders: Vec<Box<dyn Recorder>>,
    plain: bool,
    lanes: bool,
    /// Whether nothing has been written since it was made.
    fresh: bool,
    pipeline: Pipeline,
}

/// An output, and the table that it goes in, which starts as zeros.
pub type Destination<'a> = (Output, &'a mut [f64]);

impl State {
    pub fn new(preparer: Preparer, groups: Vec<Group>, level: Level) -> Result<Self> {
        let plain = groups.iter().all(|group| group.model.is_plain());
        let mut recorders = Vec::new();
        let total: f64 = groups.iter().flat_map(Group::sharpened_shares).sum();
        for group in groups {
            let shares = group.shares.iter().zip(group.sharpened_shares());
            let shares: Vec<_> =
                shares.map(|(&share, sharpened)| [share, sharpened / total]).collect();
            recorders.extend(level.run(NewRecorders(
                &Arc::new(group.model),
                group.sets,
                &shares,
            ))?);
        }
        let lanes = recorders.iter().all(|recorder| recorder.takes_rows_in_lanes());
        Ok(Self { preparer, recorders, plain, lanes, fresh: true, pipeline: Pipeline::default() })
    }

    #[inline(always)]
    fn tiling(&self, batch: &Batch, output: Output) -> Tiling {
        // Each recorder fills a table of its own, so large ensembles take shorter tiles.
        let rows = if self.recorders.len() > 64 { [1 << 10; 2] } else { [1 << 14, 1 << 12] };
        let detailed = !matches!(output, Output::Forecasts(_));
        Tiling { lanes: self.lanes, detailed, ..Tiling::of(batch, self.plain && !detailed, rows) }
    }

    /// Rates a batch that the preparer has admitted.
    #[inline(always)]
    pub fn rate(
        &mut self,
        batch: &Batch,
        access: Access,
        (output, table): Destination,
        workers: &Workers,
    ) -> Result<()> {
        let job = (batch, access, self.tiling(batch, output));
        self.fresh &= access == Access::Read;
        let Self { preparer, recorders, pipeline, .. } = self;
        pipeline.run(
            preparer,
            job,
            workers,
            #[inline(always)]
            |tile| record(recorders, (batch, tile), access.version(), (output, table), workers),
        )
    }

    /// Admits and rates a batch, with no way back. Only fresh ratings can use a `cache`.
    pub fn replay(
        &mut self,
        (sides, batch): (&Sides, &Batch),
        cache: Option<&Cache>,
        (output, table): Destination,
        workers: &Workers,
    ) -> Result<()> {
        let tiling = self.tiling(batch, output);
        // Plain rows are prepared as fast as they are read back, and details are seldom asked for twice.
        let cache = cache.filter(|_| self.fresh && !tiling.plain && !tiling.detailed);
        self.fresh = false;
        Cache::run_or_prepare(
            cache,
            &mut self.preparer,
            (sides, batch, tiling),
            workers,
            &mut |tile| record(&mut self.recorders, (batch, tile), None, (output, table), workers),
        )
    }

    /// [`Self::rate`], whose inlining pays only for a single match.
    #[inline(never)]
    pub fn rate_out_of_line(
        &mut self,
        batch: &Batch,
        access: Access,
        table: Destination,
        workers: &Workers,
    ) -> Result<()> {
        self.rate(batch, access, table, workers)
    }

    /// What a match played now would find, for each of `entities` alone on side a with its own last
    /// values. `labels` holds the value, if any, of each label column.
    pub fn inspect(
        &mut self,
        entities: &[u32],
        labels: &[Option<String>],
        output: Output,
        workers: &Workers,
    ) -> Result<Vec<f64>> {
        let (rows, plan) = (entities.len(), &self.preparer.plan);
        let (nobody, zeros) = (memory::zeros(rows + 1)?, memory::zeros(rows)?);
        let codes = memory::zeros(rows)?;
        let labels = labels.iter().map(|name| Labels { codes: &codes, names: name.as_slice() });
        let last_values =
            (0..plan.pairs.len()).map(|pair| self.preparer.last_values(pair, entities));
        let last_values = last_values.collect::<Result<Vec<_>>>()?;
        let mut numbers = vec![zeros.as_slice(); plan.numbers];
        for (&[side_a, _], values) in plan.pairs.iter().zip(&last_values) {
            numbers[side_a] = values;
        }
        let sides = [SideView::of(entities), SideView { members: &[], bounds: Some(&nobody) }];
        let batch = Batch {
            numbers: &numbers,
            labels: &labels.collect::<Vec<_>>(),
            ..Batch::fixtures(sides)
        };
        let mut table = memory::zeros(output.span(&batch, 0..rows).len())?;
        self.preparer.expect_own_codes();
        self.rate_out_of_line(&batch, Access::Read, (output, &mut table), workers)?;
        Ok(table)
    }

    /// Until the next match is rated, a forecast without a time is for this one.
    pub fn advance_to(&mut self, time: f64) {
        self.fresh = false;
        self.preparer.advance_to(time);
    }

    fn each_log(&mut self, mut visit: impl FnMut(&mut dyn Undo)) {
        self.recorders.iter_mut().for_each(|recorder| recorder.each_log(&mut visit));
    }

    /// Undoes the update with this version, and all later ones.
    pub fn rewind(&mut self, version: Version) {
        self.preparer.each_log(&mut |log| log.rewind(version));
        self.each_log(|log| log.rewind(version));
    }

    /// Nothing done so far can be undone any more.
    pub fn forget(&mut self) {
        self.preparer.forget();
        self.each_log(|log| log.forget());
    }

    /// A copy, with the undo logs.
    pub fn try_clone(&mut self) -> Result<Self> {
        let mut bytes = self.preparer.bytes();
        self.each_log(|log| bytes += log.bytes());
        memory::clone(self, bytes)
    }

    pub fn save(&mut self) -> Result<Saved> {
        let (mut saved, mut member) = (Saved::default(), 0);
        self.preparer.save(&mut saved)?;
        for recorder in &mut self.recorders {
            recorder.save(member, &mut saved)?;
            member += recorder.sets();
        }
        Ok(saved)
    }

    /// Fills a new state from the saved one of the same model.
    pub fn load(&mut self, mut saved: Saved) -> Result<()> {
        self.fresh = false;
        self.preparer.load(&mut saved)?;
        let mut member = 0;
        for recorder in &mut self.recorders {
            recorder.load(member, &mut saved)?;
            member += recorder.sets();
        }
        saved.0.keys().next().map_or(Ok(()), |unused| Err(Saved::damaged(unused)))
    }
}

#[inline(always)]
fn record(
    recorders: &mut [Box<dyn Recorder>],
    rows @ (batch, tile): (&Batch, &Tile),
    version: Option<Version>,
    (output, table): Destination,
    workers: &Workers,
) -> Result<()> {
    let table = &mut table[output.span(batch, tile.rows.clone())];
    let [only] = recorders else {
        return record_together(recorders, rows, version, (output, table), workers);
    };
    only.record(rows, version, output, table)?;
    workers.progress(tile.rows.len() * only.sets())
}

#[inline(never)]
fn record_together(
    recorders: &mut [Box<dyn Recorder>],
    rows @ (_, tile): (&Batch, &Tile),
    version: Option<Version>,
    (output, table): Destination,
    workers: &Workers,
) -> Result<()> {
    let (len, work) = (table.len().max(1), recorders.len() * tile.rows.len());
    let mut parts = memory::filled(recorders.len() * len, 0.0)?;
    workers.each(work, recorders.iter_mut().zip(parts.chunks_mut(len)), |(recorder, part)| {
        recorder.record(rows, version, output, &mut part[..table.len()])?;
        workers.progress(tile.rows.len() * recorder.sets())
    })?;
    // Added in the recorders' order, so the number of threads changes no bit.
    for part in parts.chunks(len) {
        table.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
    }
    Ok(())
}
