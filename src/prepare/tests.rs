use super::*;
use crate::matches::{Labels, Periods, SideView};
use crate::threads::Workers;

const ONE_BY_ONE: Tiling = Tiling { rows: 100, plain: false, lanes: false, detailed: false };

/// A preparer for the entities 0 to 3, under a plan with these fields.
fn preparer(fields: serde_json::Value) -> Preparer {
    let mut plan = serde_json::json!({
        "contexts": [], "features": [], "pairs": [], "inputs": [], "season": null, "numbers": 0,
        "newcomers": false,
    });
    plan.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let mut ids = Ids::default();
    (0..4).for_each(|id| ids.push(Id::integer(id)).unwrap());
    Preparer::new(serde_json::from_value(plan).unwrap(), ids).unwrap()
}

/// Side a wins every row.
fn wins<'a>(a: &'a [u32], b: &'a [u32]) -> Batch<'a> {
    Batch { score: Some(&[1.0; 8]), ..Batch::fixtures([SideView::of(a), SideView::of(b)]) }
}

fn prepared(
    preparer: &mut Preparer,
    batch: &Batch,
    access: Access,
    tiling: Tiling,
) -> Result<Tile> {
    let mut last = Tile::default();
    Pipeline::default().run(preparer, (batch, access, tiling), &Workers::unwatched(1), |tile| {
        last = tile.clone();
        Ok(())
    })?;
    Ok(last)
}

fn tile(preparer: &mut Preparer, batch: &Batch) -> Tile {
    prepared(preparer, batch, Access::Write, ONE_BY_ONE).unwrap()
}

#[test]
fn a_fixture_neither_counts_nor_ends_idleness() {
    let batch = Batch {
        score: Some(&[1.0, f64::NAN, 0.0]),
        time: Some(&[0.0, 20.0, 50.0]),
        ticks_per_day: 10.0,
        ..wins(&[0, 0, 0], &[1, 2, 2])
    };
    let who = &tile(&mut preparer(serde_json::json!({})), &batch).rosters[0].own;
    assert_eq!(who.played, [0, 0, 1, 0, 1, 0]);
    assert_eq!(who.idle, [0.0, 0.0, 2.0, 0.0, 5.0, 0.0]);
}

#[test]
fn counts_stand_still_within_a_period() {
    let periods = Some(Periods::Numbers(&[7.0, 7.0, 8.0]));
    let batch = Batch { periods, ..wins(&[0, 0, 0], &[1, 2, 1]) };
    let tile = tile(&mut preparer(serde_json::json!({})), &batch);
    assert_eq!(tile.rosters[0].own.played, [0, 0, 0, 0, 2, 1]);
    assert_eq!(tile.rosters[0].own.in_period, [false, false, true, false, false, false]);
    assert_eq!((tile.continues, tile.played), (vec![false, true, false], vec![0, 0, 2]));
}

#[test]
fn a_feature_sees_no_row_that_ties_with_its_own() {
    let plan = serde_json::json!({
        "features": [{"roster": 0, "amounts": null, "rule": {"kind": "Activity", "half_life": 1.0}}],
        "inputs": [{"Feature": 0}],
    });
    let batch = Batch { time: Some(&[0.0, 0.0, 1.0]), ..wins(&[0, 0, 0], &[1, 2, 3]) };
    assert_eq!(tile(&mut preparer(plan.clone()), &batch).inputs[0], [0.0, 0.0, 1.0]);
    let batch = Batch { order: Some(&[1.0, 2.0, 1.0]), ..batch };
    assert_eq!(tile(&mut preparer(plan), &batch).inputs[0], [0.0, 1.0, 1.0]);
}

#[test]
fn a_context_misses_none_of_its_entitys_seasons() {
    let plan = serde_json::json!({
        "contexts": [{"column": 0, "transfers": [], "has_skills": true}], "season": 1,
    });
    let names = ["clay", "hard", "2001", "2002", "2003"].map(String::from);
    let labels = [&[0, 1, 1, 0], &[2, 3, 4, 4]].map(|codes| Labels { codes, names: &names });
    let batch = Batch { labels: &labels, ..wins(&[0; 4], &[1; 4]) };
    let tile = tile(&mut preparer(plan), &batch);
    assert_eq!(tile.rosters[0].own.seasons, [0, 0, 1, 1, 1, 1, 0, 0]);
    assert_eq!(tile.rosters[1].own.seasons, [0, 0, 0, 0, 1, 1, 2, 2]);
}

#[test]
fn a_forecast_takes_the_last_value_of_a_pair_and_refuses_an_unknown_one() {
    let mut preparer = preparer(serde_json::json!({"pairs": [[0, 1]], "inputs": [{"Pair": 0}]}));
    tile(
        &mut preparer,
        &Batch { numbers: &[&[30.0, 31.0], &[20.0, 25.0]], ..wins(&[0, 0], &[1, 2]) },
    );
    let mut forecast = |b: u32| {
        let b = [b];
        let batch = Batch { score: None, numbers: &[&[f64::NAN], &[f64::NAN]], ..wins(&[0], &b) };
        prepared(&mut preparer, &batch, Access::Read, ONE_BY_ONE).map(|tile| tile.inputs[0][0])
    };
    assert_eq!((forecast(1), forecast(3)), (Ok(11.0), Err(Error::UnknownValue { row: 0 })));
}

#[test]
fn digests_are_the_same_for_plain_rows_in_pieces_and_after_an_undone_update() {
    let (a, b) = ([0, 1, 2, 3], [1, 2, 3, 0]);
    let mut whole = preparer(serde_json::json!({}));
    tile(&mut whole, &wins(&a, &b));

    let (mut pieces, plain) =
        (preparer(serde_json::json!({})), Tiling { plain: true, ..ONE_BY_ONE });
    prepared(&mut pieces, &wins(&a[..3], &b[..3]), Access::Write, plain).unwrap();
    prepared(&mut pieces, &wins(&b, &a), Access::Undoable(0), plain).unwrap();
    pieces.each_log(&mut |log| log.rewind(0));
    prepared(&mut pieces, &wins(&a[3..], &b[3..]), Access::Undoable(0), plain).unwrap();
    assert_eq!(pieces.rated_rows(), whole.rated_rows());
    assert_eq!(whole.rated_rows().0, 4);
}
