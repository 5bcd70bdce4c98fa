//! The samples that a check cannot judge. Their ops are listed in `skipped/`, a file for each check,
//! so that none goes unchecked unseen. `UPDATE_SKIPS=1` writes those lists anew.

use crate::Verdict;
use std::collections::BTreeSet;
use std::{env, fmt, fs};

#[derive(Debug)]
pub struct Skipped(pub &'static str);

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Skipped {}

pub fn skip(reason: &'static str) -> Verdict {
    Err(Skipped(reason).into())
}

/// `skipped` has a line for each op and reason. A check without a list may skip nothing.
pub fn assert_listed(check: &str, skipped: &BTreeSet<String>) {
    let path = format!(
        "{}/tests/op_table/skipped/{check}.txt",
        env!("CARGO_MANIFEST_DIR")
    );
    if env::var_os("UPDATE_SKIPS").is_some() && !skipped.is_empty() {
        let lines: String = skipped.iter().map(|line| format!("{line}\n")).collect();
        fs::write(&path, lines).unwrap();
    }
    let listed = fs::read_to_string(&path).unwrap_or_default();
    let listed: BTreeSet<_> = listed.lines().map(str::to_owned).collect();
    let unlisted: Vec<_> = skipped.difference(&listed).collect();
    assert!(
        unlisted.is_empty(),
        "skipped, and not in {path}: {unlisted:#?}"
    );
    let outdated: Vec<_> = listed.difference(skipped).collect();
    let saw_all = env::var_os("SAMPLES").is_none();
    assert!(
        outdated.is_empty() || !saw_all,
        "in {path}, and not skipped: {outdated:#?}"
    );
}
