//! The signature of one of TensorFlow's ops, and how a node's inputs and attributes are checked
//! against it.
//!
//! The written form is `inputs -> outputs; attributes`, each a list separated by commas.
//!
//! - An argument is `name: type`. The type is a fixed one, an attribute, `N*T` for a list of N
//!   alike, or an attribute that lists types. A leading `&` asks for a variable itself.
//! - An attribute is `name: kind`, or `name: kind = default`. `[kind]` is a list, whose default is
//!   separated by `/`. A type's kind may be a class: `any`, `number`, `real`, `integer` or
//!   `index`. A leading `+` marks one that TensorFlow 1.15 lacks, written only if it is set.
//!   A string's default `tab` stands for that character.

use super::attribute::{Attribute, Attributes, Item, Type};
use jarosite_base::{DType, Result, bail, ensure, invalid};

pub struct Argument {
    pub name: &'static str,
    /// The attribute that counts a list.
    count: Option<&'static str>,
    /// A fixed type or an attribute.
    types: &'static str,
    pub is_variable: bool,
}

struct Setting {
    name: &'static str,
    kind: &'static str,
    is_list: bool,
    default: Option<Attribute>,
    is_recent: bool,
}

pub struct Signature {
    pub inputs: Vec<Argument>,
    pub outputs: Vec<Argument>,
    settings: Vec<Setting>,
}

/// A list of more tensors is refused before anything is made for each.
const LONGEST_LIST: i64 = 1 << 20;

fn entries(list: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let entries = list
        .split(',')
        .map(str::trim)
        .filter(|entry| !entry.is_empty());
    entries.map(|entry| {
        entry
            .split_once(": ")
            .expect("an entry has a name and a type")
    })
}

impl Argument {
    fn parse((name, types): (&'static str, &'static str)) -> Self {
        let (is_variable, types) = (types.starts_with('&'), types.trim_start_matches('&'));
        let (count, types) = types
            .split_once('*')
            .map_or((None, types), |(count, types)| (Some(count), types));
        Self {
            name,
            count,
            types,
            is_variable,
        }
    }

    /// The type of each tensor that this argument stands for.
    pub fn types(&self, attributes: &Attributes) -> Result<Vec<Type>> {
        let missing = |name: &str| invalid!("wanted the attribute `{name}`, got none");
        let types: Vec<Type> = match Type::named(self.types) {
            Some(fixed) => vec![fixed],
            None => {
                let items = attributes
                    .get(self.types)
                    .ok_or_else(|| missing(self.types))?
                    .items();
                items
                    .iter()
                    .filter_map(|item| {
                        if let Item::Type(each) = item {
                            Some(*each)
                        } else {
                            None
                        }
                    })
                    .collect()
            }
        };
        match self.count.map(|name| (name, attributes.get(name))) {
            None => Ok(types),
            Some((_, Some(&Attribute::One(Item::Int(count @ 0..=LONGEST_LIST))))) => {
                Ok(types.repeat(count as usize))
            }
            Some((name, None)) => Err(missing(name)),
            Some((name, Some(other))) => {
                bail!("wanted 0 to {LONGEST_LIST} for `{name}`, got {other:?}")
            }
        }
    }
}

impl Setting {
    fn parse((name, rest): (&'static str, &'static str)) -> Self {
        let (kind, default) = rest
            .split_once(" =")
            .map_or((rest, None), |(kind, default)| (kind, Some(default.trim())));
        let (is_list, kind) = (kind.starts_with('['), kind.trim_matches(['[', ']']));
        let item = |word: &str| match kind {
            "int" => Item::Int(word.parse().expect("an integer")),
            "float" => Item::Float(word.parse().expect("a float")),
            "bool" => Item::Bool(word == "true"),
            "string" if word == "tab" => Item::Text(b"\t".into()),
            "string" => Item::Text(word.into()),
            "shape" => Item::Shape(None),
            _ => Item::Type(Type::named(word).expect("a type")),
        };
        let default = default.map(|words| match is_list {
            true => Attribute::List(
                words
                    .split('/')
                    .filter(|word| !word.is_empty())
                    .map(item)
                    .collect(),
            ),
            false => Attribute::One(item(words)),
        });
        Self {
            name: name.trim_start_matches('+'),
            kind,
            is_list,
            default,
            is_recent: name.starts_with('+'),
        }
    }

    fn admits(&self, item: &Item) -> bool {
        let Item::Type(given) = item else {
            return item.kind() == self.kind;
        };
        let is = |test: fn(DType) -> bool| given.dtype().is_ok_and(test);
        match self.kind {
            "any" => given.is_supported(),
            "number" => is(DType::is_float) || is(DType::is_integer),
            "real" => is(DType::is_float),
            "integer" => is(DType::is_integer),
            "index" => is(|dtype| matches!(dtype, DType::I32 | DType::I64)),
            _ => false,
        }
    }

    fn check(&self, value: &Attribute) -> Result<()> {
        let Self {
            name,
            kind,
            is_list,
            ..
        } = self;
        let fits = matches!(value, Attribute::List(_)) == *is_list
            && value.items().iter().all(|item| self.admits(item));
        let form = if *is_list { "a list" } else { "one value" };
        ensure!(
            fits,
            "wanted {form} of the kind `{kind}` for the attribute `{name}`, got {:?}",
            value.items()
        );
        Ok(())
    }
}

impl Signature {
    pub fn parse(text: &'static str) -> Self {
        let (arguments, settings) = text.split_once(';').unwrap_or((text, ""));
        let (inputs, outputs) = arguments
            .split_once("->")
            .expect("a signature has an arrow");
        Self {
            inputs: entries(inputs).map(Argument::parse).collect(),
            outputs: entries(outputs).map(Argument::parse).collect(),
            settings: entries(settings).map(Setting::parse).collect(),
        }
    }

    /// The attributes that are not types.
    pub fn value_names(&self) -> impl Iterator<Item = &'static str> {
        let kinds = ["int", "float", "bool", "string", "shape", "tensor", "func"];
        let values = self
            .settings
            .iter()
            .filter(move |own| kinds.contains(&own.kind));
        values.map(|own| own.name)
    }

    fn is_list(&self, argument: &Argument) -> bool {
        argument.count.is_some()
            || self
                .settings
                .iter()
                .any(|setting| setting.name == argument.types && setting.is_list)
    }

    /// Sets the attributes that the inputs imply. Each group is the types given for one argument,
    /// and whether they came as a list.
    pub fn infer(&self, groups: &[(Vec<Type>, bool)], attributes: &mut Attributes) -> Result<()> {
        let wanted = self.inputs.len();
        ensure!(
            groups.len() == wanted,
            "wanted {wanted} inputs, got {}",
            groups.len()
        );
        let mut imply = |name: &str, value| {
            attributes.entry(name.into()).or_insert(value);
        };
        for (argument, (types, is_list)) in self.inputs.iter().zip(groups) {
            let forms = if *is_list {
                ["one input", "a list"]
            } else {
                ["a list", "one input"]
            };
            ensure!(
                *is_list == self.is_list(argument),
                "wanted {} for `{}`, got {}",
                forms[0],
                argument.name,
                forms[1]
            );
            if let Some(count) = argument.count {
                imply(count, Attribute::One(Item::Int(types.len() as i64)));
            }
            match types.first() {
                _ if Type::named(argument.types).is_some() => {}
                _ if *is_list && argument.count.is_none() => {
                    imply(argument.types, Attribute::types(types.clone()))
                }
                Some(first) => imply(argument.types, Attribute::One(Item::Type(*first))),
                None => {}
            }
        }
        Ok(())
    }

    /// Checks every attribute, and adds the defaults. Names that start with `_` are notes, and pass.
    pub fn complete(&self, attributes: &mut Attributes) -> Result<()> {
        for name in attributes.keys().filter(|name| !name.starts_with('_')) {
            let names = || self.settings.iter().map(|setting| setting.name);
            ensure!(
                names().any(|own| own == name),
                "wanted attributes among {:?}, got `{name}`",
                names().collect::<Vec<_>>()
            );
        }
        for setting in &self.settings {
            match (attributes.get(setting.name), &setting.default) {
                (Some(value), _) => setting.check(value)?,
                (None, Some(default)) => {
                    drop(attributes.insert(setting.name.into(), default.clone()))
                }
                (None, None) => bail!("wanted the attribute `{}`, got none", setting.name),
            }
        }
        Ok(())
    }

    /// Whether TensorFlow 1.15 should be spared an attribute.
    pub fn is_needless(&self, name: &str, value: &Attribute) -> bool {
        self.settings.iter().any(|setting| {
            setting.name == name && setting.is_recent && setting.default.as_ref() == Some(value)
        })
    }
}

/// The types of all tensors of some arguments, each with its argument.
pub fn expand<'a>(
    arguments: &'a [Argument],
    attributes: &Attributes,
) -> Result<Vec<(&'a Argument, Type)>> {
    let mut all = Vec::new();
    for argument in arguments {
        all.extend(
            argument
                .types(attributes)?
                .into_iter()
                .map(|each| (argument, each)),
        );
    }
    Ok(all)
}
