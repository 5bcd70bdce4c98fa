//! Runs a graph: on a plan where its shapes allow one, and otherwise in the interpreter.

use super::attribute::Type;
use super::constant::Constant;
use super::flow::{Flow, Value, Variables};
use super::interpreter::Interpreter;
use super::node::{Graph, Node, Port};
use super::schedule::Schedule;
use jarosite_base::memory::Reservation;
use jarosite_base::{DType, Result, ensure};
use jarosite_compiler::{Cache, Plan, Profile};
use jarosite_kernels::Stream;
use jarosite_ops::{Tensor, op};
use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

/// What a run is to take, give and do.
#[derive(Default)]
pub struct Request {
    pub feeds: Vec<Port>,
    pub fetches: Vec<Port>,
    pub targets: Vec<usize>,
}

impl Request {
    fn key(&self) -> Vec<i64> {
        let ports = self
            .feeds
            .iter()
            .chain(&self.fetches)
            .flat_map(|port| [port.node, port.index]);
        let counts = [self.feeds.len(), self.fetches.len(), self.targets.len()];
        counts
            .into_iter()
            .chain(ports)
            .chain(self.targets.iter().copied())
            .map(|word| word as i64)
            .collect()
    }

    fn check(&self, graph: &Graph) -> Result<()> {
        ensure!(
            self.fetches.len() + self.targets.len() > 0,
            "wanted a fetch or a target, got neither"
        );
        self.targets
            .iter()
            .try_for_each(|&target| graph.node(target).map(drop))?;
        let mut fed = HashSet::new();
        for &port in &self.feeds {
            graph.output(port)?;
            ensure!(fed.insert(port), "`{}` is fed twice", graph.port_name(port));
        }
        for &port in &self.fetches {
            graph
                .output(port)?
                .of_type
                .dtype()
                .map_err(|error| error.within(graph.port_name(port)))?;
            let is_echo = fed.contains(&port)
                && matches!(graph.nodes[port.node].flow(), Some(Flow::Placeholder));
            ensure!(
                !is_echo,
                "the placeholder `{}` is both fed and fetched",
                graph.port_name(port)
            );
        }
        Ok(())
    }
}

/// What holds for a request whatever is fed.
struct Route {
    schedule: Schedule,
    fed: Vec<Arc<Node>>,
    /// The keys of the variables that it reaches.
    variables: Vec<String>,
    writes: bool,
    /// For a request with random ops: the seed that they ask for, or any.
    seed: Option<u64>,
}

impl Route {
    fn new(graph: &Graph, request: &Request) -> Result<Self> {
        request.check(graph)?;
        let schedule = Schedule::new(graph, request)?;
        let nodes = || schedule.nodes.iter();
        let variables = nodes()
            .filter(|node| matches!(node.flow(), Some(Flow::Variable)))
            .map(|node| node.variable_key());
        let seeds = nodes()
            .filter(|node| node.is_random())
            .map(|node| ["seed", "seed2"].map(|name| node.call(&[]).int(name)));
        let seeds: Vec<_> = seeds.collect();
        let seed = if seeds.iter().all(|seed| *seed == [0, 0]) {
            RandomState::new().hash_one(0)
        } else {
            hash(&seeds)
        };
        Ok(Self {
            fed: request
                .feeds
                .iter()
                .map(|port| graph.nodes[port.node].clone())
                .collect(),
            variables: variables.collect(),
            writes: nodes().any(|node| node.flow().is_some_and(Flow::writes_variables)),
            seed: (!seeds.is_empty()).then_some(seed),
            schedule,
        })
    }

    fn check_feeds(&self, request: &Request, feeds: &[Tensor]) -> Result<()> {
        ensure!(
            feeds.len() == self.fed.len(),
            "wanted {} feeds, got {}",
            self.fed.len(),
            feeds.len()
        );
        for ((node, port), feed) in self.fed.iter().zip(&request.feeds).zip(feeds) {
            let wanted = &node.outputs[port.index];
            let check = || {
                let given = Type::of(feed.dtype());
                ensure!(
                    given == wanted.of_type,
                    "wanted a feed of {:?}, got {given:?}",
                    wanted.of_type
                );
                let declared = wanted
                    .dims
                    .as_ref()
                    .filter(|_| node.op().starts_with("Placeholder"));
                declared.map_or(Ok(()), |dims| feed.expect_dims("a feed", dims))
            };
            check().map_err(|error| node.blame(error))?;
        }
        Ok(())
    }
}

fn hash(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A plan's inputs are the feeds and then the variables that have values. Its outputs are the
/// fetches and then the variables that are written.
struct Planned {
    plan: Plan,
    written: Vec<String>,
}

pub struct Session {
    graph: Arc<RwLock<Graph>>,
    routes: Cache<Route>,
    plans: Cache<Option<Planned>>,
    variables: Mutex<BTreeMap<String, Constant>>,
    /// Runs that write variables take turns, so that no update is lost.
    writing: Mutex<()>,
    /// How many runs have drawn random numbers.
    draws: Mutex<u64>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session {
    pub fn new(graph: Arc<RwLock<Graph>>) -> Self {
        Self {
            graph,
            routes: Cache::default(),
            plans: Cache::default(),
            variables: Mutex::default(),
            writing: Mutex::default(),
            draws: Mutex::default(),
        }
    }

    fn graph(&self) -> RwLockReadGuard<'_, Graph> {
        self.graph.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the fetches, which may share memory with feeds. After an error no variable has changed.
    pub fn run(
        &self,
        request: &Request,
        feeds: &[Tensor],
        profile: Option<&mut Profile>,
    ) -> Result<Vec<Tensor>> {
        let route = self.routes.get(request.key(), || {
            Ok((Route::new(&self.graph(), request)?, 0))
        })?;
        route.check_feeds(request, feeds)?;
        let _turn = route.writes.then(|| lock(&self.writing));
        let mut variables = Variables::default();
        if !route.variables.is_empty() {
            let stored = lock(&self.variables);
            for (key, value) in route
                .variables
                .iter()
                .filter_map(|key| stored.get_key_value(key))
            {
                variables.values.insert(key.clone(), value.tensor()?);
            }
        }
        let mut stream = route.seed.map_or_else(Stream::default, |seed| {
            let mut draws = lock(&self.draws);
            *draws += 1;
            Stream {
                root: hash(&(seed, *draws, 0)),
                node: hash(&(seed, *draws, 1)),
            }
        });
        let (mut results, written) = op::with_stream(&mut stream, || {
            self.evaluate(&route, request, feeds, variables, profile)
        })?;
        let updates = results
            .drain(request.fetches.len()..)
            .map(|value| Constant::new(&value));
        let updates = updates.collect::<Result<Vec<_>>>()?;
        if !updates.is_empty() {
            lock(&self.variables).extend(written.into_iter().zip(updates));
        }
        Ok(results)
    }

    /// Gives the fetches, then the new values of the variables whose keys it also gives.
    fn evaluate(
        &self,
        route: &Route,
        request: &Request,
        feeds: &[Tensor],
        variables: Variables,
        profile: Option<&mut Profile>,
    ) -> Result<(Vec<Tensor>, Vec<String>)> {
        let inputs: Vec<_> = feeds
            .iter()
            .chain(variables.values.values())
            .cloned()
            .collect();
        let mut key = request.key();
        key.extend(
            route
                .variables
                .iter()
                .map(|name| i64::from(variables.values.contains_key(name))),
        );
        inputs
            .iter()
            .for_each(|input| jarosite_compiler::describe_in(input, &mut key));
        let planned = self.plans.get(key, || {
            let planned = self.plan(route, request, &inputs, &variables)?;
            let bytes = planned
                .as_ref()
                .map_or(0, |planned| planned.plan.packed_bytes());
            Ok((planned, bytes))
        })?;
        match &*planned {
            Some(Planned { plan, written }) => Ok((
                plan.run(&inputs, profile, |error, origin| {
                    self.graph().nodes[origin].blame(error)
                })?,
                written.clone(),
            )),
            None => self.interpret(route, request, feeds, variables, profile),
        }
    }

    fn plan(
        &self,
        route: &Route,
        request: &Request,
        inputs: &[Tensor],
        variables: &Variables,
    ) -> Result<Option<Planned>> {
        if inputs.iter().any(|input| input.dtype() == DType::Utf8) {
            return Ok(None);
        }
        let mut written = Vec::new();
        let plan = Plan::record(inputs, |inputs| {
            let (feeds, values) = inputs.split_at(request.feeds.len());
            let values = variables
                .values
                .keys()
                .cloned()
                .zip(values.iter().cloned())
                .collect();
            let results;
            (results, written) = self.interpret(
                route,
                request,
                feeds,
                Variables {
                    values,
                    ..Variables::default()
                },
                None,
            )?;
            Ok(results)
        })?;
        Ok(plan.map(|plan| Planned { plan, written }))
    }

    fn interpret(
        &self,
        route: &Route,
        request: &Request,
        feeds: &[Tensor],
        variables: Variables,
        profile: Option<&mut Profile>,
    ) -> Result<(Vec<Tensor>, Vec<String>)> {
        let _room = Reservation::new(route.schedule.reads.len(), size_of::<Value>())?;
        let mut interpreter = Interpreter::new(&route.schedule, feeds, variables, profile);
        let mut results = interpreter.run(&route.schedule, |position| {
            self.graph().port_name(request.fetches[position])
        })?;
        let Variables { values, written } = interpreter.variables;
        results.extend(written.iter().map(|key| values[key].clone()));
        Ok((results, written.into_iter().collect()))
    }
}
