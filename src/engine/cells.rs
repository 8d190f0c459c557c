//! The numbers that a model learns: a skill of each entity, the regressors' weights, the pool.

use crate::error::Result;
use crate::journal::{Table, Version};
use crate::math::Real;
use crate::memory;
use crate::model::Belief;

/// `mean` and `variance` are always up to date, an open period's steps included. So nothing happens
/// when a period closes, and a batch can end anywhere. A slot that has played in the open period
/// also has, in `open`, its state from the period's start and the sums of its steps since.
#[derive(Clone)]
pub struct Cells<R> {
    pub mean: Table<R>,
    pub variance: Table<R>,
    pub open: Table<R>,
    pub form: Form,
    /// What a newcomer to a forecast reads, as it has no slot.
    zero: R,
}

/// How cells take a step. Its value is how many numbers a slot has in `open`.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// mean += gain · push
    Gradient = 2,
    /// mean += gain · push / (1 + damping)
    Damped = 3,
    /// Damped, with the variance as its gain, and variance −= variance² · information / (1 + damping)
    Kalman = 5,
}

impl Form {
    /// How many numbers a slot has in `mean`, `variance` and `open`.
    #[inline(always)]
    pub fn widths(self, periods: bool) -> [usize; 3] {
        [1, usize::from(self == Self::Kalman), if periods { self as usize } else { 0 }]
    }
}

const START: usize = 0;
const PUSH: usize = 1;
const DAMPING: usize = 2;
const START_VARIANCE: usize = 3;
const INFORMATION: usize = 4;

/// One row's part in an update. Each [`Form`] reads what it needs.
#[derive(Clone, Copy)]
pub struct Step<R> {
    pub gain: R,
    pub push: R,
    pub damping: Damping<R>,
    pub information: R,
}

/// With 1 / (1 + damping) worked out, so that all who take part in a row share one division.
#[derive(Clone, Copy)]
pub struct Damping<R> {
    amount: R,
    share: R,
}

impl<R: Real> Damping<R> {
    #[inline(always)]
    pub fn of(amount: R) -> Self {
        Self { amount, share: (amount + 1.0).recip() }
    }
}

impl<R: Real> Cells<R> {
    pub fn new(form: Form, means: Vec<R>) -> Self {
        Self {
            mean: Table::new(means),
            variance: Table::default(),
            open: Table::default(),
            form,
            zero: R::zero(),
        }
    }

    #[inline(always)]
    pub fn tables(&mut self) -> [&mut Table<R>; 3] {
        [&mut self.mean, &mut self.variance, &mut self.open]
    }

    #[inline(always)]
    pub fn grow(&mut self, slots: usize, widths: [usize; 3]) -> Result<()> {
        for (table, width) in self.tables().into_iter().zip(widths) {
            table.grow(slots * width, R::zero())?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn remember(&mut self, slot: usize, widths: [usize; 3], version: Version) -> Result<()> {
        for (table, width) in self.tables().into_iter().zip(widths) {
            table.remember(slot * width..(slot + 1) * width, version)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn outgrow_cache(&self) -> bool {
        size_of_val(&*self.mean) + size_of_val(&*self.variance) > memory::CACHE / 4
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: usize) {
        memory::prefetch_whole(&self.mean, slot);
        if self.form == Form::Kalman {
            memory::prefetch_whole(&self.variance, slot);
        }
    }

    /// A slot as it was last written, or as its period began if it is `seated` in one.
    #[inline(always)]
    pub fn read(&self, form: Form, slot: usize, seated: bool) -> Belief<R> {
        let kalman = form == Form::Kalman;
        if seated {
            let open = &self.open[slot * form as usize..];
            let variance = if kalman { open[START_VARIANCE] } else { R::zero() };
            return Belief { mean: open[START], variance };
        }
        let variance =
            if kalman { *self.variance.get(slot).unwrap_or(&self.zero) } else { R::zero() };
        Belief { mean: *self.mean.get(slot).unwrap_or(&self.zero), variance }
    }

    /// Writes the belief that the slot's next steps start from.
    #[inline(always)]
    pub fn settle(&mut self, form: Form, slot: usize, belief: Belief<R>, in_period: bool) {
        if !in_period {
            return self.write(form, slot, belief);
        }
        let open = &mut self.open[slot * form as usize..];
        (open[START], open[PUSH]) = (belief.mean, R::zero());
        if form != Form::Gradient {
            open[DAMPING] = R::zero();
        }
        if form == Form::Kalman {
            (open[START_VARIANCE], open[INFORMATION]) = (belief.variance, R::zero());
        }
    }

    /// Takes a step from the settled belief, together with the earlier steps of its period.
    #[inline(always)]
    pub fn learn(
        &mut self,
        form: Form,
        slot: usize,
        mut step: Step<R>,
        in_period: bool,
    ) -> Belief<R> {
        let Belief { mean, mut variance } = self.read(form, slot, in_period);
        if in_period {
            let open = &mut self.open[slot * form as usize..];
            step.push = accumulate(&mut open[PUSH], step.push);
            if form != Form::Gradient {
                step.damping = Damping::of(accumulate(&mut open[DAMPING], step.damping.amount));
            }
            if form == Form::Kalman {
                step.information = accumulate(&mut open[INFORMATION], step.information);
            }
        }
        let gain = match form {
            Form::Gradient => step.gain,
            Form::Damped => step.gain * step.damping.share,
            Form::Kalman => variance * step.damping.share,
        };
        if form == Form::Kalman {
            variance = (variance - variance * gain * step.information).max(R::zero());
        }
        let learnt = Belief { mean: gain.mul_add(step.push, mean), variance };
        self.write(form, slot, learnt);
        learnt
    }

    #[inline(always)]
    fn write(&mut self, form: Form, slot: usize, belief: Belief<R>) {
        self.mean[slot] = belief.mean;
        if form == Form::Kalman {
            self.variance[slot] = belief.variance;
        }
    }
}

#[inline(always)]
fn accumulate<R: Real>(sum: &mut R, term: R) -> R {
    *sum += term;
    *sum
}
