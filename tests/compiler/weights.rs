//! Weights that are inputs: folded and packed while their stamp holds, and read afresh otherwise.

use crate::sketch::{compare, drawn, model_of, run};
use jarosite::compiler::{Input, Passes};
use jarosite::{Output, Tensor};

#[test]
fn a_weight_is_packed_only_while_it_has_a_stamp() {
    let model = model_of(2, |x| x[0].mmul(&x[1]));
    let (x, weights) = (drawn(&[3, 20], -1.0), drawn(&[20, 9], -1.0));
    let listing = |weights| {
        model
            .listing(&[Input::Fed(&x), weights], Passes::On)
            .unwrap()
    };
    assert!(listing(Input::Weight(&weights, 1)).contains("layer[product]"));
    assert!(!listing(Input::Fed(&weights)).contains("layer"));
}

#[test]
fn an_edit_in_place_is_seen_with_its_new_stamp() {
    let model = model_of(2, |x| x[0].mmul(&x[1]));
    let x = Tensor::from_values(&[1, 20], &[1.0f32; 20]).unwrap();
    let mut memory = Output::zeros(x.dtype(), &[20, 9]).unwrap();
    for stamp in 1..4 {
        memory.fill(stamp).unwrap();
        let weights = Tensor::from((*memory).clone());
        let results = run(
            &model,
            &[Input::Fed(&x), Input::Weight(&weights, stamp)],
            Passes::On,
        );
        let sums = results.unwrap()[0]
            .as_ref()
            .unwrap()
            .values::<f64>()
            .unwrap();
        assert_eq!(*sums, [20.0 * stamp as f64; 9]);
    }
}

#[test]
fn threads_share_a_model_at_sizes_of_their_own() {
    let model = model_of(2, |x| x[0].mmul(&x[1])?.tanh()?.mmul(&x[1].t()?));
    let weights = drawn(&[30, 40], -1.0);
    std::thread::scope(|scope| {
        for thread in 1..9 {
            let (model, weights) = (&model, &weights);
            scope.spawn(move || {
                for rows in [thread, 9 * thread, 1] {
                    let x = drawn(&[rows, 30], -1.0);
                    compare(model, &[Input::Fed(&x), Input::Weight(weights, 1)]).unwrap();
                }
            });
        }
    });
}
