//! The ratings of one model or of an ensemble, and passes over matches that record what they did.

use std::sync::Arc;

use super::block::{self, AnyBlock, NewBlock};
use super::play::Pass;
use super::recorder::Want;
use crate::error::Result;
use crate::journal::Undo;
use crate::ledger::{Access, Ledger, Reel, Saved};
use crate::matches::{Batch, Labels, OneMatch, SideView};
use crate::math::{Level, Width, with_real};
use crate::memory;
use crate::model::{Model, Sets};
use crate::threads::Crew;

/// Members of an ensemble that differ only in their parameters, and so can share lanes.
pub struct Group<'a> {
    pub model: Model,
    pub sets: Sets<'a>,
    pub shares: &'a [f64],
}

#[derive(Clone)]
pub struct State {
    pub ledger: Ledger,
    blocks: Vec<Box<dyn AnyBlock>>,
    plain: bool,
    reel: Reel,
}

impl State {
    pub fn new(ledger: Ledger, groups: Vec<Group>, level: Level) -> Result<Self> {
        let plain = groups.iter().all(|group| group.model.is_plain());
        let mut blocks = Vec::new();
        for Group { model, sets, shares } in groups {
            let model = &Arc::new(model);
            let width = if sets.count() == 1 { Width::One } else { Width::ManyDoubles };
            let (lanes, _) = block::shape(level, width);
            for (index, shares) in shares.chunks(lanes).enumerate() {
                let sets = sets.block(index, lanes);
                blocks.push(with_real(level, width, NewBlock { model, sets, shares })?);
            }
        }
        Ok(Self { ledger, blocks, plain, reel: Reel::default() })
    }

    /// Rates a batch that the ledger has admitted, and fills `table`, which starts as zeros.
    #[inline(always)]
    pub fn rate(
        &mut self,
        batch: &Batch,
        access: Access,
        want: Want,
        table: &mut [f64],
        crew: &Crew,
    ) -> Result<()> {
        let Self { ledger, blocks, reel, .. } = self;
        let plain = self.plain && matches!(want, Want::Forecasts(_));
        // Each block but the first fills a part of its own, so large ensembles take shorter tiles.
        let tile = if blocks.len() > 64 {
            1 << 10
        } else if plain {
            1 << 14
        } else {
            1 << 12
        };
        let mut parts = Vec::new();
        reel.unwind(
            ledger,
            batch,
            (access, plain, tile),
            crew,
            #[inline(always)]
            |tape| {
                let pass = Pass { batch, tape, crew };
                let table = &mut table[want.span(batch, tape.rows.clone())];
                if let [only] = blocks.as_mut_slice() {
                    return only.record(&pass, access.version(), want, table);
                }
                let len = table.len().max(1);
                parts.clear();
                memory::grow(&mut parts, blocks.len() * len, 0.0)?;
                let rows = blocks.len() * tape.rows.len();
                crew.each(rows, blocks.iter_mut().zip(parts.chunks_mut(len)), |(block, part)| {
                    block.record(&pass, access.version(), want, part)
                })?;
                // Added in block order, so the number of threads changes no bit.
                for part in parts.chunks(len) {
                    table.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
                }
                Ok(())
            },
        )
    }

    /// Rates one match and returns its forecast. All that leads up to the engine is inlined here, so
    /// that its loops over rows compile away.
    #[inline(always)]
    pub fn rate_one(&mut self, one: &OneMatch, access: Access) -> Result<f64> {
        let OneMatch { ids, score, time, ticks_per_day, numbers, labels } = *one;
        let (a, b) = ([self.ledger.entity(ids[0], access)?], [self.ledger.entity(ids[1], access)?]);
        self.ledger.expect_own_codes();
        let batch = Batch {
            score: score.as_ref().map(std::slice::from_ref),
            time: time.as_ref().map(std::slice::from_ref),
            ticks_per_day,
            numbers,
            labels,
            ..Batch::fixtures([SideView::of(&a), SideView::of(&b)])
        };
        let mut forecast = [0.0];
        self.rate(&batch, access, Want::Forecasts(1), &mut forecast, &Crew::unwatched(1))?;
        Ok(forecast[0])
    }

    /// What a match played now would find, for each of `entities` alone on side a. `labels` holds
    /// the value, if any, of each label column.
    pub fn inspect(
        &mut self,
        entities: &[u32],
        labels: &[Option<String>],
        want: Want,
        crew: &Crew,
    ) -> Result<Vec<f64>> {
        let rows = entities.len();
        let (nobody, zeros) = (memory::zeros(rows + 1)?, memory::zeros(rows)?);
        let codes = memory::zeros(rows)?;
        let labels = labels.iter().map(|name| Labels { codes: &codes, names: name.as_slice() });
        let sides = [SideView::of(entities), SideView { members: &[], bounds: Some(&nobody) }];
        let batch = Batch {
            numbers: &vec![zeros.as_slice(); self.ledger.plan.numbers],
            labels: &labels.collect::<Vec<_>>(),
            ..Batch::fixtures(sides)
        };
        let mut table = memory::zeros(want.span(&batch, 0..rows).len())?;
        self.ledger.expect_own_codes();
        self.rate(&batch, Access::Read, want, &mut table, crew)?;
        Ok(table)
    }

    pub fn each_log(&mut self, mut visit: impl FnMut(&mut dyn Undo)) {
        self.ledger.each_log(&mut visit);
        self.blocks.iter_mut().for_each(|block| block.each_log(&mut visit));
    }

    /// A copy, with the undo logs.
    pub fn try_clone(&mut self) -> Result<Self> {
        let mut bytes = 0;
        self.each_log(|log| bytes += log.bytes());
        memory::clone(self, bytes)
    }

    pub fn save(&mut self) -> Result<Saved> {
        let (mut saved, mut member) = (Saved::default(), 0);
        self.ledger.save(&mut saved)?;
        for block in &mut self.blocks {
            block.save(member, &mut saved)?;
            member += block.sets();
        }
        Ok(saved)
    }

    /// Fills a new state from the saved one of the same model.
    pub fn load(&mut self, mut saved: Saved) -> Result<()> {
        self.ledger.load(&mut saved)?;
        let mut member = 0;
        for block in &mut self.blocks {
            block.load(member, &mut saved)?;
            member += block.sets();
        }
        saved.0.keys().next().map_or(Ok(()), |unused| Err(Saved::damaged(unused)))
    }
}
