//! Columns that belong to the entity, such as its age: the last value of each is remembered.

use super::Preparer;
use super::passes::{Differences, Rows};
use crate::error::{Error, Result};
use crate::memory;

impl Preparer {
    /// Where a row has no value, the entity's last one stands.
    pub(super) fn prepare_pair(
        &mut self,
        index: usize,
        rows: &Rows,
        mut sum: Differences,
    ) -> Result<()> {
        let entities = self.entities().len();
        let (columns, known) = (self.plan.pairs[index], &mut self.last_values[index]);
        let columns = columns.map(|column| &rows.batch.numbers[column][rows.range.clone()]);
        known.grow(entities, f64::NAN)?;
        for who in rows.participants {
            let (row, entity) = (who.row as usize, who.entity as usize);
            let mut value = columns[who.side()][row];
            if value.is_nan() {
                value =
                    known.get(entity).copied().filter(|last| !last.is_nan()).ok_or_else(|| {
                        Error::UnknownValue { row: rows.batch.input_row(rows.range.start + row) }
                    })?;
            } else if rows.when[row].rated {
                *known.edit(entity, rows.access.version())? = value;
            }
            sum.add(who, value, || value);
        }
        Ok(())
    }

    /// One pair's last value for each of `entities`. Where there is none, it is the mean of all.
    pub fn last_values(&self, pair: usize, entities: &[u32]) -> Result<Vec<f64>> {
        let values = &self.last_values[pair];
        let mut mean = None;
        memory::collect(entities.iter().map(|&entity| match values.get(entity as usize) {
            Some(&value) if !value.is_nan() => value,
            _ => *mean.get_or_insert_with(|| {
                let known = values.iter().filter(|value| !value.is_nan());
                known.clone().sum::<f64>() / known.count().max(1) as f64
            }),
        }))
    }
}
