//! Writes the columns of a tile, in one short pass over its rows for each.

use std::ops::Range;

use super::clock::{Keys, When};
use super::feature::Memo;
use super::schedule::Schedule;
use super::tile::Lengths;
use super::{Access, Input, Preparer, ROWS_IN_LANES, Shape, Tile, Tiling};
use crate::error::Result;
use crate::matches::{ABSENT, Batch, Periods};
use crate::memory;

/// With fewer rows than this, arranging them in lanes costs more than it saves.
const FEWEST_ROWS_IN_LANES: usize = 200;

/// What one pass leaves for the next. All of it is in playing order.
#[derive(Default)]
pub struct Scratch {
    when: Vec<When>,
    participants: Vec<Who>,
    /// For each roster but the first, each participant's slot.
    context_slots: Vec<Vec<u32>>,
    /// Each participant's count of seasons.
    seasons: Vec<u32>,
    schedule: Schedule,
    memos: Vec<Memo>,
    hashes: Vec<u64>,
}

/// A participant, and where it and its row go in the tile.
#[derive(Clone, Copy)]
pub struct Who {
    pub entity: u32,
    pub row: u32,
    position: u32,
    place: u32,
    share: f64,
}

/// The rows that a pass goes over.
pub struct Rows<'a> {
    pub batch: &'a Batch<'a>,
    pub range: Range<usize>,
    pub access: Access,
    pub when: &'a [When],
    pub participants: &'a [Who],
}

/// Adds up an input that belongs to the entities: side a's mean less side b's.
pub struct Differences<'a> {
    differences: &'a mut [f64],
    own_values: &'a mut [[f64; 2]],
}

impl Who {
    #[inline(always)]
    pub fn side(&self) -> usize {
        usize::from(self.share < 0.0)
    }
}

impl Differences<'_> {
    #[inline(always)]
    pub fn add(&mut self, who: &Who, value: f64, after: impl FnOnce() -> f64) {
        self.differences[who.position as usize] += who.share * value;
        if let Some(own) = self.own_values.get_mut(who.place as usize) {
            *own = [value, after()];
        }
    }
}

impl Preparer {
    pub(super) fn prepare_columns(
        &mut self,
        batch: &Batch,
        access: Access,
        tiling: Tiling,
        scratch: &mut Scratch,
        tile: &mut Tile,
    ) -> Result<()> {
        let range = tile.rows.clone();
        self.place_in_time(batch, &mut scratch.when, tile)?;
        self.list_participants(batch, &mut scratch.participants, tile)?;
        self.arrange(tiling, scratch, tile)?;
        let Scratch { when, participants, context_slots, seasons, memos, hashes, .. } = scratch;
        let rows = &Rows { batch, range, access, when, participants };
        let lanes = if tile.shape == Shape::Lanes { ROWS_IN_LANES } else { 1 };
        let lengths = Lengths {
            participants: tile.participants_before(tile.steps) * lanes,
            seasons: self.plan.season.is_some(),
            periods: tile.has_periods(),
        };

        let positions = tile.steps * lanes;
        prepare_results(rows, positions, tile)?;
        tile.rosters.resize_with(self.rosters.len(), Default::default);
        self.prepare_entities(rows, lengths, seasons, tile)?;
        context_slots.resize_with(self.plan.contexts.len(), Vec::new);
        for (context, slots) in context_slots.iter_mut().enumerate() {
            self.prepare_context(context, rows, lengths, (seasons, slots), tile)?;
        }

        memos.resize_with(self.plan.features.len(), Memo::default);
        tile.inputs.resize_with(self.plan.inputs.len(), Vec::new);
        tile.own_values.resize_with(self.plan.inputs.len(), Vec::new);
        for (index, (values, own)) in tile.inputs.iter_mut().zip(&mut tile.own_values).enumerate() {
            let input = self.plan.inputs[index];
            let is_own = match input {
                Input::Column(_) => false,
                Input::Feature(feature) => self.plan.features[feature].roster == 0,
                Input::Pair(_) => true,
            };
            let detailed = is_own && tiling.detailed;
            memory::refill(own, if detailed { lengths.participants } else { 0 }, [0.0; 2])?;
            memory::refill(values, positions, 0.0)?;
            let sum = Differences { differences: values, own_values: own };
            match input {
                Input::Column(column) => {
                    let column = batch.numbers[column].get(rows.range.clone()).unwrap_or_default();
                    scatter(column.iter().copied(), &tile.positions, sum.differences);
                }
                Input::Feature(feature) => {
                    self.prepare_feature(feature, rows, context_slots, &mut memos[feature], sum)?
                }
                Input::Pair(pair) => self.prepare_pair(pair, rows, sum)?,
            }
        }
        self.add_digests(rows, hashes)
    }

    fn place_in_time(
        &mut self,
        batch: &Batch,
        when: &mut Vec<When>,
        tile: &mut Tile,
    ) -> Result<()> {
        let (mut clock, rows) = (self.clock[0], tile.rows.clone());
        when.clear();
        memory::reserve(when, rows.len())?;
        memory::refill(&mut tile.played, rows.len(), 0)?;
        memory::refill(&mut tile.continues, batch.periods.map_or(0, |_| rows.len()), false)?;
        for (at, row) in rows.enumerate() {
            let keys = Keys {
                time: batch.time_of(row),
                order: batch.order.map_or(f64::NAN, |order| order[row]),
                period: self.period(batch, row),
                season: self.plan.season.map_or(ABSENT, |column| self.label(batch, column, row)),
            };
            clock.check(keys.time, batch, row)?;
            let continues = clock.continues(keys.period);
            if continues {
                tile.continues[at] = true;
            }
            tile.played[at] = clock.played_before(continues);
            when.push(clock.place(&keys, batch.result(row).1 > 0.0));
        }
        (self.clock[0], tile.most_played) = (clock, clock.played);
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

    /// As they stand with one row in each step.
    fn list_participants(&self, batch: &Batch, list: &mut Vec<Who>, tile: &mut Tile) -> Result<()> {
        let rows = tile.rows.clone();
        let count = batch.participants_before(rows.end) - batch.participants_before(rows.start);
        list.clear();
        memory::reserve(list, count)?;
        tile.bounds.clear();
        tile.shares.clear();
        let who = |entity, row, place, share| Who {
            entity: self.entity_code(entity),
            row,
            position: row,
            place,
            share,
        };
        if !batch.has_teams() {
            let [a, b] = batch.sides.map(|side| &side.members[rows.clone()]);
            for (row, (&a, &b)) in (0..).zip(a.iter().zip(b)) {
                list.extend([who(a, row, 2 * row, 1.0), who(b, row, 2 * row + 1, -1.0)]);
            }
            return Ok(());
        }
        memory::reserve(&mut tile.bounds, rows.len() + 1)?;
        tile.bounds.push(0);
        for (at, row) in (0..).zip(rows) {
            for (side, sign) in batch.sides.into_iter().zip([1.0, -1.0]) {
                let (team, first) = (side.team(row), list.len() as u32);
                let share = sign / team.len() as f64;
                list.extend(
                    (first..).zip(team).map(|(place, &entity)| who(entity, at, place, share)),
                );
            }
            tile.bounds.push(list.len());
        }
        memory::reserve(&mut tile.shares, count)?;
        tile.shares.extend(list.iter().map(|who| who.share));
        Ok(())
    }

    /// Chooses the tile's shape, and moves the participants to their places in it.
    fn arrange(&self, tiling: Tiling, scratch: &mut Scratch, tile: &mut Tile) -> Result<()> {
        let one_on_one = tile.bounds.is_empty() && !tile.has_periods() && !tiling.detailed;
        if one_on_one && tiling.lanes && tile.rows.len() >= FEWEST_ROWS_IN_LANES {
            let (rows, when) = (scratch.participants.as_chunks_mut::<2>().0, &scratch.when);
            // The records are from before the tile, so this tells a debut from the matches after it.
            let mut debuted =
                hashbrown::HashSet::with_hasher(foldhash::fast::RandomState::default());
            let mut is_new = |who: &Who| {
                let (new, rated) =
                    (self.rosters[0].record(who.entity).played == 0, when[who.row as usize].rated);
                new && if rated {
                    debuted.insert(who.entity)
                } else {
                    !debuted.contains(&who.entity)
                }
            };
            let entities = rows.iter().map(|[a, b]| {
                ([a.entity, b.entity], self.plan.newcomers && (is_new(a) | is_new(b)))
            });
            if scratch.schedule.arrange(entities, tile)? {
                for (row, &position) in rows.iter_mut().zip(&tile.positions) {
                    for (side, who) in (0..).zip(row) {
                        (who.position, who.place) =
                            (position, Tile::place_in_lanes(position, side));
                    }
                }
                tile.shape = Shape::Lanes;
                return Ok(());
            }
        }
        tile.positions.clear();
        tile.row_at.clear();
        (tile.shape, tile.steps) =
            (if one_on_one { Shape::OneOnOne } else { Shape::General }, tile.rows.len());
        Ok(())
    }

    fn prepare_entities(
        &mut self,
        rows: &Rows,
        lengths: Lengths,
        seasons: &mut Vec<u32>,
        tile: &mut Tile,
    ) -> Result<()> {
        let (roster, columns) = (&mut self.rosters[0], &mut tile.rosters[0].own);
        let (version, ticks_per_day) = (rows.access.version(), self.clock[0].ticks_per_day);
        let lanes = if tile.shape == Shape::Lanes { ROWS_IN_LANES } else { 1 };
        let far = memory::outgrows_cache(&roster.records);
        // Only a context needs more than whether this season is new.
        let counts_seasons = lengths.seasons && !self.plan.contexts.is_empty();
        columns.reset(lengths)?;
        memory::refill(&mut tile.debuts, if self.plan.newcomers { tile.steps } else { 0 }, false)?;
        memory::refill(seasons, if counts_seasons { rows.participants.len() } else { 0 }, 0)?;
        self.seasons.grow(if counts_seasons { roster.records.len() } else { 0 }, 0)?;
        for (index, who) in rows.participants.iter().enumerate() {
            if far && let Some(soon) = rows.participants.get(index + 16) {
                memory::prefetch(&roster.records, soon.entity as usize);
            }
            let (when, entity) = (&rows.when[who.row as usize], who.entity as usize);
            let record = roster.record(who.entity);
            let new_season = u32::from(record.season != when.season);
            let participant = record.read(who.entity, when, new_season, ticks_per_day);
            columns.set(who.place, participant);
            if self.plan.newcomers && participant.played == 0 {
                tile.debuts[who.position as usize / lanes] = true;
            }
            if counts_seasons && let Some(&before) = self.seasons.get(entity) {
                seasons[index] = before.wrapping_add(participant.seasons.into());
                if when.rated && participant.seasons > 0 {
                    *self.seasons.edit(entity, version)? = seasons[index];
                }
            }
            if when.rated {
                roster.records.edit(entity, version)?.add_match(when, when.season);
            }
        }
        Ok(())
    }

    fn prepare_context(
        &mut self,
        index: usize,
        rows: &Rows,
        mut lengths: Lengths,
        (seasons, slots): (&[u32], &mut Vec<u32>),
        tile: &mut Tile,
    ) -> Result<()> {
        let (context, roster) = (&self.plan.contexts[index], &mut self.rosters[index + 1]);
        let (columns, ticks_per_day) = (&mut tile.rosters[index + 1], self.clock[0].ticks_per_day);
        let codes = &rows.batch.labels[context.column].codes[rows.range.clone()];
        lengths.participants *= usize::from(context.has_skills);
        columns.own.reset(lengths)?;
        memory::refill(slots, rows.participants.len(), ABSENT)?;
        let mut transfers = 0;
        for (at, (who, slot)) in rows.participants.iter().zip(slots).enumerate() {
            let (when, code) = (&rows.when[who.row as usize], codes[who.row as usize]);
            let Some(&label) = self.label_codes[context.column].get(code as usize) else {
                continue;
            };
            let access = if when.rated { rows.access } else { Access::Read };
            let season = seasons.get(at).copied().unwrap_or(0);
            *slot = roster.slot_in_context(who.entity, label, access)?;
            let read = |record: &super::Record, slot| {
                record.read(slot, when, season.wrapping_sub(record.season), ticks_per_day)
            };
            if context.has_skills {
                columns.own.set(who.place, read(roster.record(*slot), *slot));
            }
            if when.rated {
                roster.records.edit(*slot as usize, access.version())?.add_match(when, season);
            }
            for nth in 0..roster.transfers_to(label).len() {
                if nth == transfers {
                    transfers += 1;
                    memory::grow(&mut columns.transfers, transfers, Default::default())?;
                    columns.transfers[nth].0.reset(lengths)?;
                    memory::refill(&mut columns.transfers[nth].1, lengths.participants, 0)?;
                }
                let (from, transfer) = roster.transfers_to(label)[nth];
                let slot = roster.slot_in_context(who.entity, from, Access::Read)?;
                let (participants, indices) = &mut columns.transfers[nth];
                participants.set(who.place, read(roster.record(slot), slot));
                indices[who.place as usize] = transfer;
            }
        }
        columns.transfers.truncate(transfers);
        Ok(())
    }
}

fn prepare_results(rows: &Rows, positions: usize, tile: &mut Tile) -> Result<()> {
    memory::refill(&mut tile.score, positions, f64::NAN)?;
    memory::refill(&mut tile.weight, positions, 0.0)?;
    memory::refill(&mut tile.unrated, positions, ABSENT)?;
    for (at, row) in rows.range.clone().enumerate() {
        let at = tile.positions.get(at).map_or(at, |&position| position as usize);
        (tile.score[at], tile.weight[at]) = rows.batch.result(row);
        tile.unrated[at] = if tile.weight[at] > 0.0 { 0 } else { ABSENT };
    }
    Ok(())
}

/// Without `positions`, rows stay in their order.
#[inline(always)]
fn scatter(values: impl Iterator<Item = f64>, positions: &[u32], column: &mut [f64]) {
    if positions.is_empty() {
        column.iter_mut().zip(values).for_each(|(place, value)| *place = value);
    } else {
        positions.iter().zip(values).for_each(|(&at, value)| column[at as usize] = value);
    }
}
