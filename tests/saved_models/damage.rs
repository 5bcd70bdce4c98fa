//! A damaged model is refused or runs, and never panics.

use crate::{assert_refused, case, folder, load, run};
use std::fs;
use std::path::{Path, PathBuf};

const INDEX: &str = "variables/variables.index";
const DATA: &str = "variables/variables.data-00000-of-00001";

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        copy(&entry.path(), &to.join(entry.file_name()));
    }
}

fn copied(name: &str, test: &str) -> PathBuf {
    let to = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test).join(name);
    fs::remove_dir_all(&to).ok();
    copy(&folder(name), &to);
    to
}

/// A seeded stream of numbers below a bound.
fn draws() -> impl FnMut(usize) -> usize {
    let mut state = 1u64;
    move |bound| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 33) as usize % bound
    }
}

/// Changes one byte of a file in each round, and returns how many of the rounds were refused.
fn refusals(name: &str, signature: &str, file: &str, rounds: usize, mend: fn(&mut [u8])) -> usize {
    let (model, feeds) = (
        copied(name, &file.replace('/', "_")),
        case(name, signature).0,
    );
    let (sound, mut draw) = (fs::read(model.join(file)).unwrap(), draws());
    let mut is_refused = || {
        let mut bytes = sound.clone();
        bytes[draw(sound.len())] ^= [1, 2, 0x10, 0x80, 0xFF][draw(5)];
        mend(&mut bytes);
        fs::write(model.join(file), bytes).unwrap();
        load(&model, signature)
            .and_then(|model| run(&model, &feeds))
            .is_err()
    };
    (0..rounds).filter(|_| is_refused()).count()
}

/// These models have no loop, which damage could make endless.
#[test]
fn a_damaged_graph() {
    for (name, signature) in [
        ("assets", "find"),
        ("text_tf_idf", "serve"),
        ("control", "switch"),
    ] {
        assert!(refusals(name, signature, "saved_model.pb", 300, |_| {}) > 30);
    }
}

/// Gives an index of one block its checksum again, so that the damage reaches what reads entries.
fn reseal(index: &mut [u8]) {
    // The footer starts with the place of what follows that block.
    let after = prost::decode_length_delimiter(&index[index.len() - 48..]).unwrap_or(0);
    if (4..index.len()).contains(&after) {
        let checksum = crc32c::crc32c(&index[..after - 4])
            .rotate_right(15)
            .wrapping_add(0xa282_ead8);
        index[after - 4..after].copy_from_slice(&checksum.to_le_bytes());
    }
}

#[test]
fn a_damaged_index() {
    let sound = fs::read(folder("control").join(INDEX)).unwrap();
    let mut resealed = sound.clone();
    reseal(&mut resealed);
    assert_eq!(resealed, sound);
    assert!(refusals("control", "stored", INDEX, 400, reseal) > 40);
}

#[test]
fn damaged_variables_and_assets() {
    assert!(refusals("control", "stored", DATA, 200, |_| {}) > 0);
    assert!(refusals("assets", "find", "assets/words.txt", 50, |_| {}) < 50);
}

#[test]
fn cut_changed_or_missing_files_are_named() {
    let model = copied("counter", "cut");
    let attempt = || load(&model, "serving_default");
    let mut data = fs::read(model.join(DATA)).unwrap();
    data[0] ^= 1;
    fs::write(model.join(DATA), data).unwrap();
    assert_refused(attempt(), "checksum");
    for (file, words) in [
        (DATA, "cut short"),
        (INDEX, "index of a checkpoint"),
        ("saved_model.pb", "damaged or cut"),
    ] {
        fs::write(
            model.join(file),
            &fs::read(folder("counter").join(file)).unwrap()[..6],
        )
        .unwrap();
        assert_refused(attempt(), words);
        fs::remove_file(model.join(file)).unwrap();
        assert_refused(attempt(), file);
    }
}

#[cfg(unix)]
#[test]
fn an_asset_outside_the_folder_is_not_read() {
    let model = copied("assets", "outside");
    let (inside, outside) = (
        model.join("assets/words.txt"),
        model.with_file_name("words.txt"),
    );
    fs::rename(&inside, &outside).unwrap();
    std::os::unix::fs::symlink(outside, inside).unwrap();
    assert_refused(load(&model, "find"), "within the model's folder");
}
