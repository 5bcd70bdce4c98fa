//! Keeps `docs/ops.md` in step with the op table. `UPDATE_DOCS=1` rewrites the page.

use jarosite::op::{self, Kind, Listing, Op, Parameter};
use std::collections::BTreeMap;
use std::fmt::Write;
use std::{env, fs};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/ops.md");

const INTRODUCTION: &str = "\
# Ops

`UPDATE_DOCS=1 cargo test --test op_reference` generates this page from the op table.
[Compatibility](compatibility.md) says where results differ from stock's.

## Custom ops

Parameters are in order within each of ND4J's lists: the inputs, then after `i:` the integers,
`t:` the floats, `b:` the booleans and `d:` the types. `?` marks an optional one, and `...` one that
takes several values; `sliding` and the like stand for a fixed run of integers. A `name_bp` among
the other names is the op's gradient: it takes the op's parameters and a gradient for each output.

| Op | Parameters | Outputs | Other names |
| --- | --- | --- | --- |
";

const LEGACY_INTRODUCTION: &str = "
## Legacy ops

ND4J knows these by family and number. Each number is followed by the engine's name for the op.

| Family | Ops |
| --- | --- |
";

fn marked(parameter: &Parameter) -> String {
    let mark = match (parameter.is_list, parameter.is_optional) {
        (true, _) => "...",
        (_, true) => "?",
        _ => "",
    };
    format!("{}{mark}", parameter.name.trim_start_matches('_'))
}

fn parameters(op: &Op) -> String {
    let lists = [
        (Kind::Input, ""),
        (Kind::Int, "i: "),
        (Kind::Float, "t: "),
        (Kind::Bool, "b: "),
        (Kind::Type, "d: "),
    ];
    let lists = lists.into_iter().filter_map(|(kind, label)| {
        let of_kind = op.parameters.iter().filter(|each| each.kind == kind);
        let names: Vec<_> = of_kind.map(marked).collect();
        (!names.is_empty()).then(|| format!("{label}{}", names.join(", ")))
    });
    lists.collect::<Vec<_>>().join("; ")
}

fn page() -> Result<String, std::fmt::Error> {
    let mut custom = BTreeMap::<_, (&Op, Vec<&str>)>::new();
    let mut legacy = BTreeMap::<_, BTreeMap<u32, &str>>::new();
    for entry in op::entries() {
        if entry.listing == Listing::Custom {
            let op = entry.op.forward.unwrap_or(entry.op);
            let (_, names) = custom.entry(op.name).or_insert((op, Vec::new()));
            names.push(entry.name);
        } else if let Some((family, number)) = entry.name.split_once('/') {
            let number = number.parse().expect("a legacy name ends in a number");
            legacy
                .entry(family)
                .or_default()
                .insert(number, entry.op.name);
        }
    }

    let mut page = String::from(INTRODUCTION);
    let mut rows: Vec<_> = custom.into_values().collect();
    for (op, names) in &mut rows {
        // The engine's own name comes first, unless ND4J does not know it.
        names.sort_by_key(|name| (*name != op.name, name.ends_with("_bp")));
    }
    rows.sort_by_key(|(_, names)| names[0].to_lowercase());
    for (op, names) in rows {
        let outputs = op
            .outputs
            .map_or("varies".into(), |count| count.to_string());
        let (name, others) = (names[0], names[1..].join(", "));
        writeln!(
            page,
            "| `{name}` | {} | {outputs} | {others} |",
            parameters(op)
        )?;
    }
    page += LEGACY_INTRODUCTION;
    for (family, ops) in legacy {
        let ops: Vec<_> = ops
            .iter()
            .map(|(number, name)| format!("{number} {name}"))
            .collect();
        writeln!(page, "| `{family}` | {} |", ops.join(", "))?;
    }
    Ok(page)
}

#[test]
fn the_page_is_current() -> Result<(), Box<dyn std::error::Error>> {
    let page = page()?;
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, &page)?;
    }
    assert!(
        fs::read_to_string(PAGE)?.lines().eq(page.lines()),
        "docs/ops.md is stale: run UPDATE_DOCS=1 cargo test --test op_reference"
    );
    Ok(())
}
