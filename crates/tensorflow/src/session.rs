//! Runs parts of a graph, and keeps its variables between runs.

use super::attribute::Type;
use super::constant::Constant;
use super::node::{Graph, Node};
use super::request::Request;
use super::translate::translate;
use jarosite_base::{DType, Result, ensure, invalid};
use jarosite_compiler::{Draws, Input, Model, Passes, Profile, Recent, Run};
use jarosite_ops::Tensor;
use std::collections::BTreeMap;
use std::iter::zip;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

/// What holds for a request whatever is fed.
struct Route {
    request: Request,
    model: Model,
    fed: Vec<Arc<Node>>,
    /// The keys of the variables that it reaches, and of those that it may write.
    variables: Vec<String>,
    written: Vec<String>,
    draws: Draws,
}

impl Route {
    fn new(graph: &Graph, request: &Request) -> Result<Self> {
        request.check(graph)?;
        let translated = translate(graph, request)?;
        let fed = request.feeds.iter().map(|port| &graph.nodes[port.node]);
        Ok(Self {
            request: request.clone(),
            model: Model::new(translated.graph, graph.store.clone()),
            fed: fed.cloned().collect(),
            variables: translated.variables,
            written: translated.written,
            draws: Draws::new(&translated.seeds, |seed| *seed != [0, 0]),
        })
    }

    fn check_feeds(&self, feeds: &[Tensor]) -> Result<()> {
        ensure!(
            feeds.len() == self.fed.len(),
            "wanted {} feeds, got {}",
            self.fed.len(),
            feeds.len()
        );
        for ((node, port), feed) in self.fed.iter().zip(&self.request.feeds).zip(feeds) {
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

struct Stored {
    value: Constant,
    /// Whether it is still what a model was loaded with, which may be folded and packed.
    is_settled: bool,
}

pub struct Session {
    graph: Arc<RwLock<Graph>>,
    passes: Passes,
    routes: Recent<Request, Route>,
    variables: Mutex<BTreeMap<String, Stored>>,
    /// Runs that write variables take turns, so that no update is lost.
    writing: Mutex<()>,
    /// How many runs have drawn random numbers, whatever their requests.
    random_runs: AtomicU64,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session {
    pub fn new(graph: Arc<RwLock<Graph>>) -> Self {
        Self::with_passes(graph, Passes::default())
    }

    pub fn with_passes(graph: Arc<RwLock<Graph>>, passes: Passes) -> Self {
        Self {
            graph,
            passes,
            routes: Recent::default(),
            variables: Mutex::default(),
            writing: Mutex::default(),
            random_runs: AtomicU64::new(0),
        }
    }

    /// A session whose variables start as this one has left them. Until one is written it counts
    /// as a constant. Only one session of a graph may be settled, since constants go by address.
    pub(super) fn settled(self) -> Self {
        lock(&self.variables)
            .values_mut()
            .for_each(|own| own.is_settled = true);
        Self {
            variables: self.variables,
            ..Self::new(self.graph)
        }
    }

    fn graph(&self) -> RwLockReadGuard<'_, Graph> {
        self.graph.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn route(&self, request: &Request) -> Result<Arc<Route>> {
        self.routes
            .get(request, || Route::new(&self.graph(), request))
    }

    /// Gives `body` the inputs of a route's model: the feeds, and the variables as they are now.
    fn with_inputs<R>(
        &self,
        route: &Route,
        feeds: &[Tensor],
        body: impl FnOnce(&[Input]) -> Result<R>,
    ) -> Result<R> {
        route.check_feeds(feeds)?;
        let mut values = Vec::new();
        if !route.variables.is_empty() {
            let stored = lock(&self.variables);
            for key in &route.variables {
                let is_only_read = route.written.binary_search(key).is_err();
                let read = |own: &Stored| Ok((own.value.tensor()?, own.is_settled && is_only_read));
                values.push(stored.get(key).map(read).transpose()?);
            }
        }
        let variables = values.iter().map(|value| match value {
            Some((value, true)) if value.dtype() != DType::Utf8 => Input::Weight(value, 0),
            Some((value, _)) => Input::Fed(value),
            None => Input::Absent,
        });
        body(
            &feeds
                .iter()
                .map(Input::Fed)
                .chain(variables)
                .collect::<Vec<_>>(),
        )
    }

    /// Returns the fetches, which may share memory with feeds. After an error no variable has changed.
    pub fn run(
        &self,
        request: &Request,
        feeds: &[Tensor],
        profile: Option<&mut Profile>,
    ) -> Result<Vec<Tensor>> {
        let route = self.route(request)?;
        let _turn = (!route.written.is_empty()).then(|| lock(&self.writing));
        let mut results = self.with_inputs(&route, feeds, |inputs| {
            let run = Run {
                stream: route.draws.next(&self.random_runs),
                profile,
                passes: self.passes,
            };
            route.model.run(inputs, run)
        })?;
        let last_values = results.split_off(request.fetches.len());
        let fetched = zip(results, &request.fetches).map(|(result, &port)| {
            result.ok_or_else(|| {
                let name = self.graph().port_name(port);
                invalid!("`{name}` has no value: it lies on a branch that was not taken")
            })
        });
        let fetched = fetched.collect::<Result<_>>()?;
        let mut updates = Vec::new();
        for (key, value) in zip(&route.written, last_values) {
            if let Some(value) = value {
                let (value, is_settled) = (Constant::new(&value)?, false);
                updates.push((key.clone(), Stored { value, is_settled }));
            }
        }
        if !updates.is_empty() {
            lock(&self.variables).extend(updates);
        }
        Ok(fetched)
    }

    /// What [`Session::run`] would run, a line for each node. It changes no variable.
    pub fn listing(&self, request: &Request, feeds: &[Tensor]) -> Result<String> {
        let route = self.route(request)?;
        self.with_inputs(&route, feeds, |inputs| {
            route.model.listing(inputs, self.passes)
        })
    }
}
