//! Writes the tape that serves every model.

use std::ops::Range;

use super::clock::{Clock, When};
use super::feature::Memory;
use super::tape::{Differences, Lineup};
use super::{Access, Appearance, Ledger, Lineups, Row};
use crate::error::Result;
use crate::matches::{ABSENT, Batch, Periods};
use crate::memory;

impl Ledger {
    /// Returns a bound on the counts that it wrote.
    pub(super) fn write_lineups(
        &mut self,
        lineups: &mut Lineups,
        batch: &Batch,
        rows: Range<usize>,
        access: Access,
    ) -> Result<u32> {
        let mut clock = self.clock[0];
        self.make_room(lineups, batch, &rows)?;
        for row in rows {
            let season = self.plan.season.map(|column| self.label(batch, column, row));
            let season = season.filter(|&label| label != ABSENT);
            let (when, access) =
                tick(&mut clock, batch, row, self.period(batch, row), season, access)?;
            let (in_period, continues) = (when.period.is_some(), when.continues);
            let (score, weight) = batch.result(row);
            memory::claim(&lineups.rows, lineups.rows.len() + 32);
            lineups.rows.push(Row { score, weight, rated: when.rated, in_period, continues });
            for (roster, lineup) in lineups.rosters.iter_mut().enumerate() {
                self.line_up(roster, lineup, batch, row, &when, access)?;
                lineup.bounds.push(lineup.appearances.len());
                memory::claim(&lineup.bounds, lineup.bounds.len() + 64);
            }
            for (index, Differences(values)) in lineups.features.iter_mut().enumerate() {
                let lineup = &lineups.rosters[self.plan.features[index].roster];
                let appearances = &lineup.appearances[lineup.bounds[lineups.rows.len() - 1]..];
                memory::claim(values, values.len() + 64);
                values.push(self.recall(index, appearances, batch, row, &when, access)?);
            }
        }
        self.clock[0] = clock;
        Ok(clock.rated)
    }

    fn make_room(&self, lineups: &mut Lineups, batch: &Batch, rows: &Range<usize>) -> Result<()> {
        let seats = batch.seats_before(rows.end) - batch.seats_before(rows.start);
        lineups.rows.clear();
        memory::reserve(&mut lineups.rows, rows.len())?;
        lineups.rosters.resize_with(self.rosters.len(), Lineup::default);
        for lineup in &mut lineups.rosters {
            lineup.appearances.clear();
            memory::reserve(&mut lineup.appearances, seats)?;
            lineup.bounds.clear();
            memory::reserve(&mut lineup.bounds, rows.len() + 1)?;
            lineup.bounds.push(0);
        }
        lineups.features.resize_with(self.memories.len(), Differences::default);
        for Differences(values) in &mut lineups.features {
            values.clear();
            memory::reserve(values, rows.len())?;
        }
        Ok(())
    }

    #[inline(always)]
    fn period(&self, batch: &Batch, row: usize) -> f64 {
        match batch.periods {
            None => f64::NAN,
            Some(Periods::Numbers(values)) => values[row],
            Some(Periods::Labels(column)) => match self.label(batch, column, row) {
                ABSENT => f64::NAN,
                // Fractions, so that no label is taken for the period 0, 1 or 2.
                label => -0.123_456_7 - f64::from(label),
            },
        }
    }

    /// Adds one roster's appearances in one row.
    #[inline(always)]
    fn line_up(
        &mut self,
        roster: usize,
        Lineup { appearances, .. }: &mut Lineup,
        batch: &Batch,
        row: usize,
        when: &When,
        access: Access,
    ) -> Result<()> {
        let context = roster.checked_sub(1).map(|index| self.plan.contexts[index].column);
        let label = context.map(|column| self.label(batch, column, row));
        if label == Some(ABSENT) {
            return Ok(());
        }
        let roster = &mut self.rosters[roster];
        for (side, sign) in batch.sides.into_iter().zip([1.0, -1.0]) {
            let team = side.team(row);
            let share = if team.len() == 1 { sign } else { sign / team.len() as f64 };
            for &member in team {
                memory::claim(appearances, appearances.len() + 48);
                let entity =
                    self.entity_codes.as_ref().map_or(member, |codes| codes[member as usize]);
                let Some(label) = label else {
                    appearances.push(roster.appear(entity, share, when, access)?);
                    continue;
                };
                memory::reserve(appearances, 1 + roster.carries.len())?;
                let slot = roster.slot_in_context(entity, label, access)?;
                appearances.push(roster.appear(slot, share, when, access)?);
                for index in 0..roster.carries.len() {
                    let (from, to) = roster.carries[index];
                    if to == label {
                        let slot = roster.slot_in_context(entity, from, Access::Read)?;
                        let carry = Some(index as u16);
                        appearances.push(Appearance { carry, ..roster.read(slot, share, when) });
                    }
                }
            }
        }
        Ok(())
    }

    /// A feature's value for a row, which is then added to its memories.
    #[inline(always)]
    fn recall(
        &mut self,
        index: usize,
        appearances: &[Appearance],
        batch: &Batch,
        row: usize,
        when: &When,
        access: Access,
    ) -> Result<f64> {
        let (feature, memories) = (&self.plan.features[index], &mut self.memories[index]);
        memories.grow(self.rosters[feature.roster].records.len(), Memory::BLANK)?;
        let mut difference = 0.0;
        for appearance in appearances {
            let slot = appearance.slot as usize;
            let memory = memories.get(slot).unwrap_or(&Memory::BLANK);
            difference += appearance.share * feature.rule.read(memory, when);
            if access == Access::Read {
                continue;
            }
            if let Some(version) = access.version() {
                memories.remember(slot..slot + 1, version)?;
            }
            let side = usize::from(appearance.share < 0.0);
            let amount = feature.amounts.map_or(1.0, |columns| batch.numbers[columns[side]][row]);
            feature.rule.write(
                &mut memories[slot],
                if amount.is_nan() { 0.0 } else { amount },
                when,
            );
        }
        Ok(difference)
    }
}

/// Places a row in time. Only a row that teaches moves the clock, or keeps its right to write.
#[inline(always)]
fn tick(
    clock: &mut Clock,
    batch: &Batch,
    row: usize,
    period: f64,
    season: Option<u32>,
    access: Access,
) -> Result<(When, Access)> {
    let time = batch.time.map_or(f64::NAN, |times| times[row]);
    clock.check(time, batch, row)?;
    let tied = batch.tied.map_or(!batch.ordered && time == clock.now, |tied| tied[row]);
    let when = clock.place(time, period, season, tied);
    if batch.result(row).1 == 0.0 {
        return Ok((when, Access::Read));
    }
    clock.advance(&when, period);
    Ok((when, access))
}
