//! Blocks of many sizes are cut from the same pages, so this checks that none meets another.

use jarosite::{DType, Output};

#[test]
fn live_blocks_keep_their_values_and_new_ones_are_zeroed() {
    let mut state = 5u64;
    let mut below = |bound: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 33) as usize % bound
    };
    let mut live: Vec<(Output, u8)> = Vec::new();
    for turn in 0..1500 {
        if live.len() > below(60) {
            let (block, mark) = live.swap_remove(below(live.len()));
            assert!(block.as_slice() == Some(&vec![mark; block.len()][..]));
        }
        let scale = below(23);
        let (len, mark) = (1 + below(1 << scale), 1 + (turn % 255) as u8);
        let mut block = Output::zeros(DType::U8, &[len]).unwrap();
        assert!(block.as_slice() == Some(&vec![0u8; len][..]));
        block.slice_mut().copy_from_slice(&vec![mark; len]);
        live.push((block, mark));
    }
}
