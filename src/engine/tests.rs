use serde_json::json;

use super::*;
use crate::error::Error;
use crate::matches::{Batch, Id, Ids, Side, Sides};
use crate::math::Level;
use crate::metrics::Window;
use crate::model::{Model, Sets};
use crate::prepare::{Cache, Preparer};
use crate::threads::Workers;

const ROWS: usize = 5000;
/// The initial rating, the units in a point, K or sd, drift, a term's weight, and the pool's rate.
const PARAMS: [f64; 6] = [0.0, 1.0, 0.4, 0.05, 0.3, 0.01];
const EVERY_ROW: Window = Window { first: 0, mask: None };

/// Plain Elo, or Kalman with a term and newcomers.
fn model(plain: bool) -> (Preparer, Model) {
    let (k_factor, terms, newcomers) = match plain {
        true => (json!({"kind": "Constant", "k": 2}), json!([]), json!(null)),
        false => (
            json!({"kind": "Kalman", "sd": 2, "drift": 3}),
            json!([{"input": 0, "weight": 4, "pace": false, "parameter": "weight"}]),
            json!({"offset": 4, "rate": 5}),
        ),
    };
    let plan = json!({
        "contexts": [], "features": [], "pairs": [], "inputs": [{"Column": 0}], "numbers": 1,
        "newcomers": !plain,
    });
    let model = json!({
        "skills": [{
            "column": 0, "roster": 0, "pace": false, "k_factor": k_factor, "transfer": [],
            "parameter": "k_factor",
        }],
        "outcome": {"kind": "Logistic"}, "regressors": [], "terms": terms, "forecast_terms": [],
        "slopes": [], "margins": [], "multipliers": [], "newcomers": newcomers, "seeds": [],
        "initial": 0, "per_point": 1,
    });
    let preparer = Preparer::new(serde_json::from_value(plan).unwrap(), Ids::default()).unwrap();
    (preparer, serde_json::from_value(model).unwrap())
}

/// Hands `work` a history in which new entities keep coming and the lower number mostly wins.
fn with_matches<T>(work: impl FnOnce((&Sides, &Batch)) -> T) -> T {
    let mut ids = Ids::default();
    (0..200).for_each(|id| ids.push(Id::integer(id)).unwrap());
    let side = |parity: usize, stride: usize| Side {
        members: (0..ROWS)
            .map(|row| (row * stride % (20 + row / 70) * 2 + parity) as u32)
            .collect(),
        bounds: None,
    };
    let sides = Sides { ids, first_code: 0, sides: [side(0, 7), side(1, 13)] };
    let [a, b] = sides.sides.each_ref().map(Side::view);
    let column = |value: &dyn Fn(usize) -> f64| (0..ROWS).map(value).collect::<Vec<_>>();
    let score = column(&|row| f64::from((a.members[row] < b.members[row]) != (row % 5 == 0)));
    let (time, home) = (column(&|row| (row / 9) as f64), column(&|row| (row % 3) as f64));
    let (score, time) = (Some(&score[..]), Some(&time[..]));
    work((&sides, &Batch { score, time, numbers: &[&home], ..Batch::fixtures([a, b]) }))
}

/// The forecasts of `copies` of one set, which with more than one leave no lanes for rows.
fn replay(
    plain: bool,
    params: &[f64],
    copies: usize,
    cache: Option<&Cache>,
) -> Result<Vec<f64>, Error> {
    let ((preparer, model), values) = (model(plain), params.repeat(copies));
    let shares = &vec![1.0 / copies as f64; copies];
    let group = Group { model, sets: Sets { values: &values, width: params.len() }, shares };
    let (mut state, mut table) =
        (State::new(preparer, vec![group], Level::best())?, vec![0.0; ROWS]);
    let output = (Output::Forecasts(1), &mut table[..]);
    with_matches(|rows| state.replay(rows, cache, output, &Workers::unwatched(2)))?;
    Ok(table)
}

fn loss(plain: bool, params: &[f64]) -> f64 {
    let forecasts = replay(plain, params, 1, None).unwrap();
    with_matches(|(_, batch)| {
        let chances = forecasts.iter().zip(batch.score.unwrap());
        chances.map(|(&forecast, &score)| -(1.0 - (forecast - score).abs()).ln()).sum()
    })
}

#[test]
fn plain_elo_is_the_textbook_loop() {
    let (forecasts, mut ratings) = (replay(true, &PARAMS, 1, None).unwrap(), [0.0f64; 200]);
    with_matches(|(_, batch)| {
        for (row, forecast) in forecasts.into_iter().enumerate() {
            let [a, b] = batch.sides.map(|side| side.members[row] as usize);
            let expected = 1.0 / (1.0 + (ratings[b] - ratings[a]).exp());
            assert!((forecast - expected).abs() < 1e-12);
            let step = PARAMS[2] * (batch.result(row).0 - expected);
            (ratings[a], ratings[b]) = (ratings[a] + step, ratings[b] - step);
        }
    });
}

#[test]
fn rows_in_lanes_kept_rows_and_sets_in_lanes_give_the_same_bits() {
    for plain in [true, false] {
        let (cache, expected) = (Cache::default(), replay(plain, &PARAMS, 2, None));
        assert!(expected.is_ok());
        assert_eq!(replay(plain, &PARAMS, 1, Some(&cache)), expected);
        assert_eq!(replay(plain, &PARAMS, 1, Some(&cache)), expected);
    }
}

#[test]
fn a_sweep_scores_each_set_as_a_replay_does() {
    for (plain, (_, level)) in [true, false]
        .into_iter()
        .flat_map(|plain| Level::available().into_iter().map(move |level| (plain, level)))
    {
        let sets: Vec<_> = (1..=20).map(|set| PARAMS.map(|x| x * f64::from(set) / 10.0)).collect();
        let ((preparer, model), width) = (model(plain), Width::choose(level, false, sets.len()));
        let all = Sets { values: sets.as_flattened(), width: PARAMS.len() };
        let mut sweep = Sweep::new(preparer, model, all, width, (1 << 30, 8)).unwrap();
        with_matches(|rows| sweep.score(rows, None, (EVERY_ROW, true), &Workers::unwatched(2)))
            .unwrap();
        for set in [0, 19] {
            assert!((sweep.totals()[set].loss / loss(plain, &sets[set]) - 1.0).abs() < 1e-12);
        }
    }
}

#[test]
fn gradients_agree_with_central_differences() {
    for plain in [true, false] {
        let directions = (2..6).flat_map(|index| (0..6).map(move |at| f64::from(at == index)));
        let (values, (preparer, model)) =
            (Vec::from_iter(PARAMS.into_iter().chain(directions)), model(plain));
        let sets = Sets { values: &values, width: PARAMS.len() };
        let mut gradient = Gradient::new(preparer, model, sets, 0, Level::best()).unwrap();
        with_matches(|rows| gradient.score(rows, None, EVERY_ROW, &Workers::unwatched(2))).unwrap();
        for (index, found) in (2..).zip(&gradient.sums().gradient) {
            let at = |step: f64| {
                let mut params = PARAMS;
                params[index] += step;
                loss(plain, &params)
            };
            let expected = (at(1e-6) - at(-1e-6)) / 2e-6;
            assert!((found - expected).abs() < 1e-5 * (1.0 + expected.abs()), "{found} {expected}");
        }
    }
}

#[test]
fn divergence_names_the_first_row_and_the_parameter() {
    let params = [0.0, 1.0, 0.4, 0.05, 400.0, 0.01];
    let diverged = Error::Diverged { row: 0, lower: "k_factor".into() };
    assert_eq!(replay(true, &[0.0, 1.0, 1e4], 1, None), Err(diverged));
    // Newcomers start at 400, which the term's 400 in the second row takes past the bound.
    for copies in [1, 2] {
        assert!(matches!(
            replay(false, &params, copies, None),
            Err(Error::Diverged { row: 1, .. })
        ));
    }
}
