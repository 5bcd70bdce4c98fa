use jarosite::cpu::{Stream, threads};
use jarosite::op::{self, Args};
use jarosite::ops::random::stream::uniform_like;
use jarosite::ops::reduce::Over;
use jarosite::ops::shape::zeros;
use jarosite::{DType, Dim, Error, Result, Tensor};

/// Ops on values that round, so that any change in the order of a sum would show.
fn workload() -> Result<Vec<Vec<u32>>> {
    let draw = |sizes: &[usize]| uniform_like(&zeros(DType::F32, Dim::list(sizes))?, -1.0, 1.0);
    let (x, thin) = (draw(&[420, 500])?, draw(&[500, 40])?);
    let inputs = &[
        draw(&[9, 3, 16, 16])?,
        draw(&[3, 3, 3, 8])?,
        draw(&[9, 8, 16, 16])?,
    ];
    let convolution = Args {
        inputs,
        ints: &[3, 3, 1, 1, 0, 0, 1, 1, 1],
        ..Args::default()
    };
    let mut results = op::find("conv2d_bp").unwrap().call(convolution)?.into_vec();
    results.extend([
        x.sum(Over::ALL)?,
        x.sum(Over::axis(0))?,
        x.t()?.variance(Over::axis(0), true)?,
        x.softmax(-1)?,
        x.mmul(&thin)?,
        x.at(0, 0)?.expanded(0)?.mmul(&x.t()?)?,
    ]);
    results
        .iter()
        .map(|result: &Tensor| Ok(result.array()?.bits().values()?.to_vec()))
        .collect()
}

#[test]
fn results_do_not_depend_on_the_thread_count() {
    let _settings = crate::exclusive();
    let results = [1, 7, 2].map(|count| {
        threads::set_count(count);
        op::with_stream(&mut Stream::seeded(1), workload).unwrap()
    });
    assert!(results[0] == results[1] && results[0] == results[2]);
}

#[test]
fn a_failure_in_a_task_reaches_the_caller_and_the_pool_lives() {
    let _settings = crate::exclusive();
    threads::set_count(3);
    let failing = threads::run(9, &|task| {
        if task >= 4 {
            Err(Error::OutOfMemory(task))
        } else {
            Ok(())
        }
    });
    assert_eq!(failing, Err(Error::OutOfMemory(4)));
    assert!(
        std::panic::catch_unwind(|| threads::run(9, &|task| if task == 8 {
            panic!("in a task")
        } else {
            Ok(())
        }))
        .is_err()
    );

    let mut filled = vec![0; 1000];
    let fill = |index, row: &mut [usize]| {
        row.fill(index);
        Ok(())
    };
    threads::rows(&mut filled, 1, 1 << 20, fill).unwrap();
    assert!(filled.into_iter().eq(0..1000));
}
