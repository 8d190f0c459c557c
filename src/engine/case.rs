//! The cases that the update loop is compiled for. What a case rules out costs it nothing, and
//! every case gives the same bits.

use crate::model::Model;

pub trait Case {
    /// One against one without periods. It keeps no more than the forecast needs.
    const ONE_ON_ONE: bool;
    /// Whether the outcome may have a pace.
    const PACE: bool;
    /// Whether a skill may have a variance.
    const KALMAN: bool;

    /// Whether the gap has a variance.
    #[inline(always)]
    fn is_uncertain(model: &Model) -> bool {
        // Without a pace, every skill is in the gap.
        if Self::PACE { model.is_uncertain() } else { Self::KALMAN }
    }
}

macro_rules! case {
    ($name:ident, one_on_one: $one_on_one:literal, pace: $pace:literal, kalman: $kalman:literal) => {
        pub struct $name;

        impl Case for $name {
            const ONE_ON_ONE: bool = $one_on_one;
            const PACE: bool = $pace;
            const KALMAN: bool = $kalman;
        }
    };
}

case!(General, one_on_one: false, pace: true, kalman: true);
case!(OneOnOneWithPace, one_on_one: true, pace: true, kalman: true);
case!(OneOnOneWithKalman, one_on_one: true, pace: false, kalman: true);
case!(OneOnOneWithFixedK, one_on_one: true, pace: false, kalman: false);
