use crate::draws::{Draws, oracle};
use jarosite::op::{self, Args};
use jarosite::{Array, DType, Output, Tensor};

const TYPES: [DType; 6] = [
    DType::F32,
    DType::F32,
    DType::F64,
    DType::F16,
    DType::I8,
    DType::I32,
];

fn execute(name: &str, inputs: &[Array], output: &Array) {
    let inputs: Vec<Tensor> = inputs.iter().cloned().map(Tensor::from).collect();
    let args = Args {
        inputs: &inputs,
        ..Args::default()
    };
    op::find(name)
        .unwrap()
        .execute(args, &mut [output.clone().into_output()])
        .unwrap();
}

#[test]
fn copies_and_arithmetic_match_on_any_layouts_types_and_broadcasts() {
    let mut draws = Draws::seeded(1);
    crate::at_every_level(|_| {
        for _ in 0..60 {
            let sizes = draws.shape(80_000);
            let narrow: Vec<_> = sizes
                .iter()
                .skip(draws.below(2))
                .map(|&size| draws.one_of(&[size, size, 1]))
                .collect();
            let [x, y, z] = [&sizes, &narrow, &sizes].map(|sizes| {
                let dtype = draws.one_of(&TYPES);
                draws.array(dtype, sizes)
            });
            let mut z = z.into_output();
            z.set_cold(draws.below(2) == 0);
            let z = z.finish();
            let layouts = format!("{:?} {:?} {:?}", x.layout(), y.layout(), z.layout());
            execute("subtract", &[x.clone(), y.clone()], &z);
            assert!(oracle(&z) == oracle(&x) - oracle(&y), "subtract {layouts}");
            z.clone().into_output().assign(&y).unwrap();
            assert!(
                oracle(&z) == oracle(&y).broadcast(sizes).unwrap(),
                "copy {layouts}"
            );
        }
    });
}

#[test]
fn an_output_may_overlap_its_inputs_in_any_way() {
    let mut draws = Draws::seeded(2);
    for size in [5, 70, 300] {
        let x = draws.array(DType::F32, &[size, size]);
        let rows = |start, count| x.sliced(0, start, count, 1).unwrap();
        for (left, right, output) in [
            (x.clone(), x.clone(), x.clone()),
            (x.clone(), x.permuted(&[1, 0]), x.clone()),
            (x.clone(), rows(0, 1), x.clone()),
            (rows(0, size - 1), rows(1, size - 1), rows(1, size - 1)),
        ] {
            let wanted = oracle(&left) + oracle(&right);
            execute("add", &[left, right], &output);
            assert!(oracle(&output) == wanted);
        }
        let wanted = oracle(&rows(0, size - 1));
        rows(1, size - 1)
            .into_output()
            .assign(&rows(0, size - 1))
            .unwrap();
        assert!(oracle(&rows(1, size - 1)) == wanted);
    }
}

#[test]
fn reshaping_keeps_c_order_whether_it_views_or_copies() {
    let mut draws = Draws::seeded(3);
    let shapes: [&[usize]; 6] = [
        &[24],
        &[2, 12],
        &[6, 4],
        &[2, 3, 4],
        &[4, 1, 3, 2],
        &[2, 2, 2, 3],
    ];
    for _ in 0..300 {
        let (from, to) = (draws.one_of(&shapes), draws.one_of(&shapes));
        let x = draws.array(DType::F32, from);
        assert!(
            oracle(&x.reshaped(to).unwrap()).iter().eq(&oracle(&x)),
            "{:?} to {to:?}",
            x.layout()
        );
    }
}

#[test]
fn indices_reach_past_2_to_the_32() {
    // Pages that are never touched take no memory.
    let all = Output::zeros(DType::I8, &[5, 1 << 30]).unwrap().finish();
    let end = all.sliced(1, (1 << 30) - 3, 3, 1).unwrap();
    execute(
        "add",
        &[
            end.clone(),
            Array::from_values(&[5, 1], &[1i8, 2, 3, 4, 5]).unwrap(),
        ],
        &end,
    );
    assert_eq!(all.as_slice::<i8>().unwrap()[(5 << 30) - 4..], [0, 5, 5, 5]);
}

#[test]
fn sizes_that_cannot_exist_are_errors() {
    assert!(matches!(
        Output::new(DType::F32, &[1 << 24, 1 << 24]),
        Err(jarosite::Error::OutOfMemory(_))
    ));
    assert!(matches!(
        Output::new(DType::F32, &[1 << 40, 1 << 40]),
        Err(jarosite::Error::Invalid(_))
    ));
}
