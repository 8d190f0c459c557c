//! Who played: one entity or one team a side.

use super::Ids;
use crate::error::Result;
use crate::memory;

/// Both sides of every row, as codes.
pub struct Sides {
    /// The ids of the codes from `first_code` on. Earlier batches of a stream brought the rest.
    pub ids: Ids,
    pub first_code: usize,
    pub sides: [Side; 2],
}

pub struct Side {
    pub members: Vec<u32>,
    /// For teams, row i is `members[bounds[i]..bounds[i + 1]]`.
    pub bounds: Option<Vec<usize>>,
}

#[derive(Clone, Copy)]
pub struct SideView<'a> {
    pub members: &'a [u32],
    pub bounds: Option<&'a [usize]>,
}

impl<'a> SideView<'a> {
    pub fn of(members: &'a [u32]) -> Self {
        Self { members, bounds: None }
    }

    pub fn rows(self) -> usize {
        self.bounds.map_or(self.members.len(), |bounds| bounds.len() - 1)
    }

    /// How many members the rows before `row` have between them.
    #[inline(always)]
    pub fn before(self, row: usize) -> usize {
        self.bounds.map_or(row, |bounds| bounds[row])
    }

    #[inline(always)]
    pub fn team(self, row: usize) -> &'a [u32] {
        &self.members[self.before(row)..self.before(row + 1)]
    }
}

impl Side {
    pub fn view(&self) -> SideView<'_> {
        SideView { members: &self.members, bounds: self.bounds.as_deref() }
    }

    /// The given rows, in that order.
    pub fn take(&self, rows: &[i64]) -> Result<Self> {
        if self.bounds.is_none() {
            let members = memory::collect(rows.iter().map(|&row| self.members[row as usize]))?;
            return Ok(Self { members, bounds: None });
        }
        let (mut members, mut bounds) = (Vec::new(), vec![0]);
        memory::reserve(&mut members, self.members.len())?;
        memory::reserve(&mut bounds, rows.len())?;
        for &row in rows {
            members.extend(self.view().team(row as usize));
            bounds.push(members.len());
        }
        Ok(Self { members, bounds: Some(bounds) })
    }
}

impl Sides {
    /// The rows in which an entity is on both sides, and the first in which a team lists one twice.
    pub fn repeats(&self) -> Result<(Vec<i64>, Option<usize>)> {
        let [a, b] = [self.sides[0].view(), self.sides[1].view()];
        let (mut on_both_sides, mut listed_twice) = (Vec::new(), None);
        if a.bounds.is_none() && b.bounds.is_none() {
            const RUN: usize = 64;
            for (run, (a, b)) in a.members.chunks(RUN).zip(b.members.chunks(RUN)).enumerate() {
                if a.iter().zip(b).fold(false, |any, (a, b)| any | (a == b)) {
                    memory::reserve(&mut on_both_sides, RUN)?;
                    let same = (0..a.len()).filter(|&row| a[row] == b[row]);
                    on_both_sides.extend(same.map(|row| (run * RUN + row) as i64));
                }
            }
            return Ok((on_both_sides, None));
        }
        let mut last_seen = memory::filled(self.first_code + self.ids.len(), (usize::MAX, 0u8))?;
        for row in 0..a.rows() {
            for (side, team) in [(0, a.team(row)), (1, b.team(row))] {
                for &member in team {
                    let seen = std::mem::replace(&mut last_seen[member as usize], (row, side));
                    if seen == (row, side) {
                        listed_twice.get_or_insert(row);
                    } else if seen.0 == row && on_both_sides.last() != Some(&(row as i64)) {
                        memory::reserve(&mut on_both_sides, 1)?;
                        on_both_sides.push(row as i64);
                    }
                }
            }
        }
        Ok((on_both_sides, listed_twice))
    }
}
