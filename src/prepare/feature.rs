//! Numbers that are kept about each entity from its earlier rows.

use serde::Deserialize;

use super::Preparer;
use super::clock::{TieGroup, When, days_between};
use super::passes::{Differences, Rows};
use crate::error::Result;
use crate::math::inlined;

#[derive(Clone, Deserialize)]
pub struct Feature {
    pub roster: usize,
    /// Columns with each side's amount, known once the match is over. Without them it is 1.
    pub amounts: Option<[usize; 2]>,
    pub rule: FeatureKind,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "kind")]
pub enum FeatureKind {
    /// ln(1 + matches).
    Experience,
    /// The sum of earlier amounts, each halved for every `half_life` days since.
    Activity { half_life: f64 },
    /// ln(1 + days since the last match / unit), and 0 before the first.
    TimeOff { unit: f64 },
    /// The amount in the last match.
    Previous,
}

/// A running total, and the time of its last match.
#[derive(Clone, Copy)]
pub struct Total {
    pub value: f64,
    pub time: f64,
}

/// Rows that tie must not see each other, or a final listed first would give away who won the
/// semi-final. So a state also keeps its total from before the last tie group that it was in.
#[derive(Clone, Copy)]
pub struct FeatureState {
    pub latest: Total,
    pub before_ties: Total,
    pub tie_group: TieGroup,
}

impl FeatureState {
    const NOTHING: Total = Total { value: 0.0, time: f64::NAN };
    pub const BLANK: Self =
        Self { latest: Self::NOTHING, before_ties: Self::NOTHING, tie_group: 0 };

    #[inline(always)]
    pub fn visible(&self, when: &When) -> Total {
        if self.tie_group == when.tie_group { self.before_ties } else { self.latest }
    }
}

/// A rule's logarithm or exponential at the arguments that it last met. Counts and whole days
/// repeat, so nearly every row finds its own.
#[derive(Default)]
pub struct Memo(Vec<(f64, f64)>);

impl Memo {
    const LEN: usize = 1024;

    #[inline(always)]
    fn get(&mut self, argument: f64, function: impl FnOnce(f64) -> f64) -> f64 {
        if self.0.len() != Self::LEN {
            self.0.resize(Self::LEN, (f64::NAN, f64::NAN));
        }
        // Adding 2⁵² leaves the rounded argument in the low bits.
        let place = (argument + (1u64 << 52) as f64).to_bits() as usize % Self::LEN;
        let entry = &mut self.0[place];
        if entry.0 != argument {
            *entry = (argument, function(argument));
        }
        entry.1
    }
}

impl FeatureKind {
    /// The feature's value at `time`.
    #[inline(always)]
    pub fn read(self, total: Total, time: f64, ticks_per_day: f64, memo: &mut Memo) -> f64 {
        let days = || days_between(total.time, time, ticks_per_day);
        match self {
            Self::Experience => memo.get(total.value, |matches| (1.0 + matches).ln()),
            Self::Activity { half_life } => {
                total.value * memo.get(days(), |days| (-days / half_life).exp2())
            }
            Self::TimeOff { unit } => memo.get(days(), |days| (1.0 + days / unit).ln()),
            Self::Previous => total.value,
        }
    }

    /// Adds a match, in which the feature's value was `read`.
    #[inline(always)]
    pub fn write(
        self,
        state: &mut FeatureState,
        (amount, read): (f64, f64),
        when: &When,
        ticks_per_day: f64,
        memo: &mut Memo,
    ) {
        let tied = state.tie_group == when.tie_group;
        let earlier = match self {
            Self::Experience => state.latest.value,
            Self::Activity { .. } if tied => {
                self.read(state.latest, when.time, ticks_per_day, memo)
            }
            Self::Activity { .. } => read,
            Self::TimeOff { .. } | Self::Previous => 0.0,
        };
        let latest = Total { value: earlier + amount, time: when.time };
        *state =
            FeatureState { latest, before_ties: state.visible(when), tie_group: when.tie_group };
    }
}

impl Preparer {
    pub(super) fn prepare_feature(
        &mut self,
        index: usize,
        rows: &Rows,
        context_slots: &[Vec<u32>],
        memo: &mut Memo,
        mut sum: Differences,
    ) -> Result<()> {
        let (feature, feature_states) =
            (&self.plan.features[index], &mut self.feature_states[index]);
        let (version, ticks_per_day) = (rows.access.version(), self.clock[0].ticks_per_day);
        let slots = feature.roster.checked_sub(1).map(|context| context_slots[context].as_slice());
        let amounts =
            feature.amounts.map(|columns| columns.map(|column| rows.batch.numbers[column]));
        feature_states.grow(self.rosters[feature.roster].records.len(), FeatureState::BLANK)?;
        let mut pass = inlined(
            #[inline(always)]
            |rule: FeatureKind| {
                for (at, who) in rows.participants.iter().enumerate() {
                    let (row, slot) =
                        (who.row as usize, slots.map_or(who.entity, |slots| slots[at]));
                    let (when, slot) = (&rows.when[row], slot as usize);
                    let Some(state) = feature_states.get(slot) else { continue };
                    let value = rule.read(state.visible(when), when.time, ticks_per_day, memo);
                    if when.rated {
                        let amount =
                            amounts.map_or(1.0, |both| both[who.side()][rows.range.start + row]);
                        let amount = if amount.is_nan() { 0.0 } else { amount };
                        rule.write(
                            feature_states.edit(slot, version)?,
                            (amount, value),
                            when,
                            ticks_per_day,
                            memo,
                        );
                    }
                    let after = || match when.rated {
                        true => {
                            rule.read(feature_states[slot].latest, when.time, ticks_per_day, memo)
                        }
                        false => value,
                    };
                    sum.add(who, value, after);
                }
                Ok(())
            },
        );
        // Spelt out, each rule gets a loop of its own.
        match feature.rule {
            FeatureKind::Experience => pass(FeatureKind::Experience),
            FeatureKind::Activity { half_life } => pass(FeatureKind::Activity { half_life }),
            FeatureKind::TimeOff { unit } => pass(FeatureKind::TimeOff { unit }),
            FeatureKind::Previous => pass(FeatureKind::Previous),
        }
    }
}
