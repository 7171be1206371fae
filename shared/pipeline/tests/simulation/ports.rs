//! One process's way to the world. Any call may be where it is paused, throttled or killed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard};

use fleet_etl::sql::Dialect;
use fleet_etl::{Failure, Progress, Step, Warehouse};
use fleet_local::SqliteWarehouse;
use fleet_model::stage::Message;
use fleet_pipeline::Pipeline;
use fleet_store::records::{Event, Tenant};
use fleet_store::*;
use jiff::SignedDuration;

use crate::memory::Memory;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fault {
    /// The write is made, and its reply is lost.
    pub lands: bool,
    /// The process makes no further call.
    pub kills: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Weather {
    /// For the write with this number.
    pub planned: Option<(usize, Fault)>,
    /// The chance that a call fails.
    pub faults: f64,
    /// The chance that another process runs before a call.
    pub switches: f64,
    /// The chances that an event or execution comes twice, and that an event never comes.
    pub doubles: f64,
    pub losses: f64,
}

pub struct State {
    pub random: fastrand::Rng,
    pub weather: Weather,
    pub writes: usize,
    pub trace: Vec<String>,
    pub names: BTreeSet<String>,
    pub started: Vec<Message>,
    pub events: Vec<Event>,
    pub mail: Vec<Mail>,
    /// The files that each live process has opened.
    pub opened: BTreeMap<usize, Vec<String>>,
}

impl State {
    pub fn happens(&mut self, chance: impl Fn(&Weather) -> f64) -> bool {
        self.random.f64() < chance(&self.weather)
    }
}

pub struct World {
    pub memory: Memory,
    pub warehouse: SqliteWarehouse,
    pub settings: Settings,
    pub state: Mutex<State>,
}

impl World {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

/// Tells the scheduler of a pause, and waits to be resumed.
pub type Baton = (Sender<bool>, Receiver<()>);

struct Process {
    world: Arc<World>,
    number: usize,
    baton: Option<Mutex<Baton>>,
    is_dead: AtomicBool,
}

#[derive(Clone)]
pub struct Ports(Arc<Process>);

impl Ports {
    pub fn new(world: &Arc<World>, number: usize, baton: Option<Baton>) -> Self {
        Self(Arc::new(Process {
            world: world.clone(),
            number,
            baton: baton.map(Mutex::new),
            is_dead: false.into(),
        }))
    }

    pub fn pipeline(&self) -> Pipeline {
        let (ports, world) = (Arc::new(self.clone()), &self.0.world);
        let services = Services {
            objects: ports.clone(),
            registry: Registry::new(ports.clone(), world.memory.time.clone()),
            executions: ports.clone(),
            settings: world.settings.clone(),
        };
        Pipeline::new(services, Some(ports))
    }

    pub fn is_dead(&self) -> bool {
        self.0.is_dead.load(Ordering::SeqCst)
    }

    fn happens(&self, chance: impl Fn(&Weather) -> f64) -> bool {
        self.0.world.state().happens(chance)
    }

    /// `write` names the call if it changes anything.
    fn call<T>(&self, write: Option<&str>, call: impl FnOnce(&World) -> Result<T>) -> Result<T> {
        let (Process { world, number, baton, is_dead }, outage) =
            (&*self.0, Error::Outage("injected".into()));
        if self.is_dead() {
            return Err(outage);
        }
        if let Some(baton) = baton.as_ref().filter(|_| self.happens(|weather| weather.switches)) {
            let (pause, resume) = &*baton.lock().unwrap();
            // The scheduler is gone only after a failed check.
            pause.send(false).ok().and_then(|()| resume.recv().ok()).ok_or(outage.clone())?;
        }
        world.memory.time.pass(SignedDuration::from_millis(1));
        let mut state = world.state();
        let random = Fault { lands: state.random.bool(), kills: state.random.bool() };
        let mut fault = state.happens(|weather| weather.faults).then_some(random);
        if let Some(name) = write {
            fault =
                fault.or(state.weather.planned.filter(|(at, _)| *at == state.writes).map(|(_, fault)| fault));
            state.writes += 1;
            state.trace.push(format!("{number}:   {name}"));
        }
        state.trace.extend(fault.map(|fault| format!("{number}:   {fault:?}")));
        drop(state);
        let Some(Fault { lands, kills }) = fault else { return call(world) };
        if lands {
            call(world)?;
        }
        is_dead.store(kills, Ordering::SeqCst);
        Err(outage)
    }
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::ConnectionReset.into())
    }
}

struct Writer(Ports, String, Box<dyn ObjectWriter>);

impl io::Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.2.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.2.flush()
    }
}

impl ObjectWriter for Writer {
    fn commit(self: Box<Self>) -> Result<Object> {
        let Self(ports, key, writer) = *self;
        ports.call(Some(&key), |_| writer.commit())
    }
}

impl Objects for Ports {
    fn url(&self, key: &str) -> String {
        self.0.world.memory.url(key)
    }

    fn head(&self, key: &str) -> Result<Option<Object>> {
        self.call(None, |world| world.memory.head(key))
    }

    fn holds(&self, object: &Object) -> Result<bool> {
        self.call(None, |world| world.memory.holds(object))
    }

    fn open(&self, object: &Object) -> Result<Option<Body>> {
        let body = self.call(None, |world| world.memory.open(object))?;
        let mut state = self.0.world.state();
        state.opened.entry(self.0.number).or_default().push(object.key.clone());
        let end = state.happens(|weather| weather.faults * 3.0).then(|| state.random.u64(..=object.size));
        Ok(body.map(|body| match end {
            Some(end) => Body::Stream(Box::new(body.take(end).chain(Broken))),
            None => body,
        }))
    }

    fn put(&self, key: &str, bytes: &[u8], mode: Mode) -> Result<bool> {
        self.call(Some(key), |world| world.memory.put(key, bytes, mode))
    }

    fn create(&self, key: &str) -> Result<Box<dyn ObjectWriter>> {
        let writer = self.call(None, |world| world.memory.create(key))?;
        Ok(Box::new(Writer(self.clone(), key.into(), writer)))
    }

    fn copy(&self, from: &Object, to: &str, mode: Mode) -> Result<Copied> {
        self.call(Some(to), |world| world.memory.copy(from, to, mode))
    }

    fn list(&self, prefix: &str, after: Option<&str>) -> Result<Page<Object>> {
        self.call(None, |world| world.memory.list(prefix, after))
    }

    fn delete(&self, key: &str) -> Result<()> {
        self.call(Some(&format!("delete {key}")), |world| world.memory.delete(key))
    }

    fn count_versions(&self, prefix: &str) -> Result<u64> {
        self.call(None, |world| world.memory.count_versions(prefix))
    }

    fn erase(&self, prefix: &str) -> Result<u64> {
        self.call(Some(&format!("erase {prefix}")), |world| world.memory.erase(prefix))
    }
}

impl Metadata for Ports {
    fn get(&self, key: &Key) -> Result<Option<Item>> {
        self.call(None, |world| Metadata::get(&world.memory, key))
    }

    fn query(&self, partition: &str, prefix: &str, after: Option<&str>) -> Result<Page<Item>> {
        self.call(None, |world| world.memory.query(partition, prefix, after))
    }

    fn write(&self, writes: &[Write]) -> Result<bool> {
        let names: Vec<&str> = writes.iter().map(|write| write.key.partition.as_str()).collect();
        self.call(Some(&names.join(" ")), |world| world.memory.write(writes))
    }
}

impl Executions for Ports {
    fn start(&self, name: &str, message: &Message) -> Result<()> {
        self.call(Some(&format!("start {name}")), |world| {
            let mut state = world.state();
            if state.names.insert(name.into()) {
                state.started.push(message.clone());
            }
            Ok(())
        })
    }
}

impl Notices for Ports {
    fn mail(&self, mail: &Mail) -> Result<()> {
        self.call(Some("mail"), |world| {
            world.state().mail.push(mail.clone());
            Ok(())
        })
    }

    fn send(&self, event: &Event) -> Result<()> {
        self.call(Some("event"), |world| {
            world.state().events.push(event.clone());
            Ok(())
        })
    }
}

const BUSY: &str = "busy";

impl Warehouse for Ports {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn submit(&self, tenant: &Tenant, steps: &[Step]) -> Result<String> {
        if self.happens(|weather| weather.faults) {
            return Ok(BUSY.into());
        }
        self.call(Some(&format!("{} statements", steps.len())), |world| world.warehouse.submit(tenant, steps))
    }

    fn submit_query(&self, tenant: &Tenant, query: &str) -> Result<String> {
        self.call(None, |world| world.warehouse.submit_query(tenant, query))
    }

    fn submit_create_database(&self, tenant: &Tenant) -> Result<String> {
        self.call(Some("create database"), |world| world.warehouse.submit_create_database(tenant))
    }

    fn remove(&self, tenant: &Tenant) -> Result<()> {
        self.call(Some("drop database"), |world| world.warehouse.remove(tenant))
    }

    fn poll(&self, ticket: &str) -> Result<Progress> {
        let is_running = self.happens(|weather| weather.switches);
        self.call(None, |world| match ticket {
            BUSY => Ok(Progress::Failed(Failure::Busy)),
            _ if is_running => Ok(Progress::Running),
            _ => world.warehouse.poll(ticket),
        })
    }
}
