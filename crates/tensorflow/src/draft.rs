//! A node as it is asked for, and the checks that make it one of a graph.

use super::attribute::{Attribute, Attributes, Item, Type};
use super::catalog;
use super::inline::MAY_BE_SKIPPED;
use super::node::{Forecast, Graph, Node, Port};
use super::signature::expand;
use jarosite_base::memory::Reservation;
use jarosite_base::{Error, Result, ensure, invalid};

/// How inputs were given.
pub enum Inputs {
    /// A group for each argument, and whether it is a list. They imply attributes.
    Grouped(Vec<(Vec<Port>, bool)>),
    /// As in a GraphDef, where the attributes say how they group.
    Flat(Vec<Port>),
}

/// A node that is yet to be checked.
pub struct Draft {
    pub op: String,
    pub name: String,
    pub inputs: Inputs,
    pub controls: Vec<usize>,
    pub device: String,
    pub attributes: Attributes,
}

impl Draft {
    pub fn new(op: &str, name: &str) -> Self {
        Self {
            op: op.into(),
            name: name.into(),
            inputs: Inputs::Grouped(Vec::new()),
            controls: Vec::new(),
            device: String::new(),
            attributes: Attributes::new(),
        }
    }

    pub fn add_inputs(&mut self, ports: &[Port], is_list: bool) {
        match &mut self.inputs {
            Inputs::Grouped(groups) => groups.push((ports.to_vec(), is_list)),
            Inputs::Flat(all) => all.extend(ports),
        }
    }

    pub fn input(mut self, port: Port) -> Self {
        self.add_inputs(&[port], false);
        self
    }

    pub fn list(mut self, ports: &[Port]) -> Self {
        self.add_inputs(ports, true);
        self
    }

    pub fn with(mut self, name: &str, value: Attribute) -> Self {
        self.attributes.insert(name.into(), value);
        self
    }

    /// Keeps the loops of two copies of a graph apart, as a folder does their names.
    pub(super) fn move_frame_into(&mut self, folder: &str) {
        if let Some(Attribute::One(Item::Text(name))) = self.attributes.get_mut("frame_name") {
            name.splice(0..0, folder.bytes());
        }
    }
}

/// TensorFlow's rule for the name of a node.
fn check_name(name: &str) -> Result<()> {
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '.');
    let goes_on_well = name
        .chars()
        .all(|each| each.is_ascii_alphanumeric() || "_./->".contains(each));
    ensure!(
        starts_well && goes_on_well,
        "wanted a name of letters, digits and `_./-` that starts with a letter, a digit or a dot"
    );
    Ok(())
}

impl Graph {
    pub(super) fn check(&self, draft: Draft) -> Result<Node> {
        let Draft {
            op,
            name,
            inputs,
            controls,
            device,
            mut attributes,
        } = draft;
        let definition = catalog::find(&op).ok_or_else(|| invalid!("there is no such op"))?;
        let signature = &definition.signature;
        check_name(&name)?;
        ensure!(
            self.find(&name).is_none(),
            "the graph already has a node of that name"
        );
        controls
            .iter()
            .try_for_each(|&control| self.node(control).map(drop))?;

        let types_of = |ports: &[Port]| {
            ports
                .iter()
                .map(|&port| Ok(self.output(port)?.of_type))
                .collect::<Result<Vec<_>>>()
        };
        let inputs = match inputs {
            Inputs::Flat(ports) => ports,
            Inputs::Grouped(groups) => {
                let typed = groups
                    .iter()
                    .map(|(ports, is_list)| Ok((types_of(ports)?, *is_list)));
                signature.infer(&typed.collect::<Result<Vec<_>>>()?, &mut attributes)?;
                groups.into_iter().flat_map(|(ports, _)| ports).collect()
            }
        };
        signature.complete(&mut attributes)?;
        let wanted = expand(&signature.inputs, &attributes)?;
        ensure!(
            wanted.len() == inputs.len(),
            "wanted {} inputs, got {}",
            wanted.len(),
            inputs.len()
        );
        for ((argument, wanted), (given, port)) in wanted
            .iter()
            .zip(types_of(&inputs)?.into_iter().zip(&inputs))
        {
            ensure!(
                *wanted == given,
                "wanted {wanted:?} for `{}`, got {given:?}",
                argument.name
            );
            let is_variable = self.nodes[port.node]
                .definition
                .signature
                .outputs
                .iter()
                .any(|output| output.is_variable);
            ensure!(
                is_variable || !argument.is_variable,
                "wanted a variable for `{}`, got `{}`",
                argument.name,
                self.port_name(*port)
            );
        }
        let outputs = expand(&signature.outputs, &attributes)?;
        // The forecasts, and the tensors that they are made from.
        let _room = Reservation::new(outputs.len(), 3 * size_of::<Forecast>())?;
        let mut node = Node {
            name,
            definition,
            wants_variable: wanted
                .iter()
                .map(|(argument, given)| argument.is_variable || *given == Type::RESOURCE)
                .collect(),
            outputs: outputs
                .into_iter()
                .map(|(_, of_type)| Forecast::new(of_type, None))
                .collect(),
            inputs,
            controls,
            device,
            attributes,
        };
        let inputs = node.inputs.iter().map(|&port| self.output(port));
        match node.forecast(&inputs.collect::<Result<Vec<_>>>()?) {
            Err(Error::Invalid(_)) if node.attributes.contains_key(MAY_BE_SKIPPED) => Ok(node),
            outcome => outcome.map(|()| node),
        }
    }
}
