use crate::draws::Draws;
use jarosite::op::{self, Args};
use jarosite::{DType, Tensor};

/// Lengths on both sides of each change of method, with few and with many distinct values.
fn lanes() -> impl Iterator<Item = Tensor> {
    let mut draws = Draws::seeded(21);
    let lengths = [1, 7, 399, 400, 5000, 99_000, 210_000];
    let kinds = [DType::F32, DType::F64, DType::I32].map(|dtype| [(dtype, 3), (dtype, 1 << 30)]);
    let cases = lengths
        .into_iter()
        .flat_map(move |len| kinds.concat().into_iter().map(move |kind| (len, kind)));
    cases.map(move |(len, (dtype, spread))| {
        let special = [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0];
        let mut draw = |_| match draws.below(50) {
            0 => draws.one_of(&special),
            _ => (draws.below(spread) as f64 - (spread / 2) as f64) * 1.5,
        };
        Tensor::vector(dtype, &(0..len).map(&mut draw).collect::<Vec<_>>()).unwrap()
    })
}

/// The positions that the standard library's stable sort gives, with NaN as the largest.
fn order(values: &[f64], descending: bool) -> Vec<i64> {
    let mut positions: Vec<i64> = (0..values.len() as i64).collect();
    positions.sort_by(|&a, &b| {
        let (a, b) = (values[a as usize], values[b as usize]);
        let order = a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()));
        if descending { order.reverse() } else { order }
    });
    positions
}

#[test]
fn sorts_match_the_standard_library() {
    for x in lanes() {
        let values = x.values::<f64>().unwrap();
        let (ascending, descending) = (order(&values, false), order(&values, true));
        let sorted = x.sorted().unwrap().values::<f64>().unwrap();
        for (&got, &position) in sorted.iter().zip(&ascending) {
            let wanted = values[position as usize];
            assert!(got == wanted || (got.is_nan() && wanted.is_nan()), "{x:?}");
        }
        let positions = |tensor: &Tensor| tensor.values::<i64>().unwrap().to_vec();
        assert!(positions(&x.argsort(false).unwrap()) == ascending, "{x:?}");
        assert!(positions(&x.argsort(true).unwrap()) == descending, "{x:?}");
        for count in [1, values.len().div_ceil(30)] {
            let args = Args {
                inputs: std::slice::from_ref(&x),
                ints: &[count as i64],
                ..Args::default()
            };
            let best = op::find("top_k").unwrap().call(args).unwrap();
            assert!(positions(&best[1]) == descending[..count], "{x:?}");
        }
    }
}
