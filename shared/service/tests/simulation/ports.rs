//! Implements each of Fleet's ports by passing its calls through a [`Process`], which may pause or fail them.

use std::io::{self, Read};
use std::sync::Arc;

use fleet_etl::sql::Dialect;
use fleet_etl::{Failure, Progress, QuerySummary, RowVisitor, Rows, Step, Warehouse};
use fleet_model::stage::Message;
use fleet_pipeline::Pipeline;
use fleet_service::Fleet;
use fleet_store::records::{Event, Tenant};
use fleet_store::{
    Body, Copied, Executions, Item, Key, Mail, Metadata, Mode, Notices, Object, ObjectWriter, Objects, Page,
    Registry, Result, Services, Write,
};

use crate::process::Process;

/// The ticket for work that the warehouse was too busy to take.
const BUSY_TICKET: &str = "busy";

#[derive(Clone)]
pub struct Ports {
    process: Arc<Process>,
}

impl Ports {
    pub fn new(process: Process) -> Self {
        Self { process: Arc::new(process) }
    }

    pub fn process(&self) -> &Process {
        &self.process
    }

    pub fn services(&self) -> Services {
        let ports = Arc::new(self.clone());
        let world = &self.process.world;
        Services {
            objects: ports.clone(),
            registry: Registry::new(ports.clone(), world.memory.clock.clone()),
            executions: ports,
            settings: world.settings.clone(),
        }
    }

    pub fn pipeline(&self) -> Pipeline {
        let warehouse: Arc<dyn Warehouse> = Arc::new(self.clone());
        Pipeline::new(self.services(), Some(warehouse))
    }

    pub fn fleet(&self) -> Fleet {
        Fleet::new(self.pipeline())
    }

    /// Draws the number of bytes after which the object's stream breaks, if it does.
    fn draw_break_offset(&self, object: &Object) -> Option<u64> {
        let world = &self.process.world;
        if !world.happens(|plan| plan.failure_chance * 3.0) {
            return None;
        }
        let offset = world.state().random.u64(..=object.size);
        Some(offset)
    }
}

struct BrokenConnection;

impl Read for BrokenConnection {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::ConnectionReset.into())
    }
}

/// Nothing is visible before the commit, so only the commit counts as a write.
struct FallibleWriter {
    process: Arc<Process>,
    key: String,
    inner: Box<dyn ObjectWriter>,
}

impl io::Write for FallibleWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.inner.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

impl ObjectWriter for FallibleWriter {
    fn commit(self: Box<Self>) -> Result<Object> {
        let Self { process, key, inner } = *self;
        process.write(&key, |_| inner.commit())
    }

    fn take_back(self: Box<Self>) -> Result<Body> {
        self.inner.take_back()
    }
}

impl Objects for Ports {
    fn url(&self, key: &str) -> String {
        self.process.world.memory.url(key)
    }

    fn head(&self, key: &str) -> Result<Option<Object>> {
        self.process.read(|world| world.memory.head(key))
    }

    fn holds(&self, object: &Object) -> Result<bool> {
        self.process.read(|world| world.memory.holds(object))
    }

    fn open(&self, object: &Object) -> Result<Option<Body>> {
        let body = self.process.read(|world| world.memory.open(object))?;
        self.process.world.state().reading_processes.insert(self.process.number);
        let break_offset = self.draw_break_offset(object);

        let Some(body) = body else {
            return Ok(None);
        };
        match break_offset {
            Some(offset) => Ok(Some(Body::Stream(Box::new(body.take(offset).chain(BrokenConnection))))),
            None => Ok(Some(body)),
        }
    }

    fn put(&self, key: &str, bytes: &[u8], mode: Mode) -> Result<bool> {
        self.process.write(key, |world| world.memory.put(key, bytes, mode))
    }

    fn create(&self, key: &str) -> Result<Box<dyn ObjectWriter>> {
        let inner = self.process.read(|world| world.memory.create(key))?;
        Ok(Box::new(FallibleWriter { process: self.process.clone(), key: key.into(), inner }))
    }

    fn copy(&self, from: &Object, to: &str, mode: Mode) -> Result<Copied> {
        self.process.write(to, |world| world.memory.copy(from, to, mode))
    }

    fn list(&self, prefix: &str, after: Option<&str>) -> Result<Page<Object>> {
        self.process.read(|world| world.memory.list(prefix, after))
    }

    fn delete(&self, key: &str) -> Result<()> {
        self.process.write(&format!("delete {key}"), |world| world.memory.delete(key))
    }

    fn count_versions(&self, prefix: &str) -> Result<u64> {
        self.process.read(|world| world.memory.count_versions(prefix))
    }

    fn erase(&self, prefix: &str) -> Result<u64> {
        self.process.write(&format!("erase {prefix}"), |world| world.memory.erase(prefix))
    }
}

impl Metadata for Ports {
    fn get(&self, key: &Key) -> Result<Option<Item>> {
        self.process.read(|world| Metadata::get(&world.memory, key))
    }

    fn query(&self, partition: &str, prefix: &str, after: Option<&str>) -> Result<Page<Item>> {
        self.process.read(|world| world.memory.query(partition, prefix, after))
    }

    fn write(&self, writes: &[Write]) -> Result<bool> {
        let partitions: Vec<&str> = writes.iter().map(|write| write.key.partition.as_str()).collect();
        self.process.write(&partitions.join(" "), |world| world.memory.write(writes))
    }
}

impl Executions for Ports {
    fn start(&self, name: &str, message: &Message) -> Result<()> {
        self.process.write(&format!("start {name}"), |world| {
            let mut state = world.state();
            if state.execution_names.insert(name.into()) {
                state.new_executions.push(message.clone());
            }
            Ok(())
        })
    }
}

impl Notices for Ports {
    fn mail(&self, mail: &Mail) -> Result<()> {
        self.process.write("mail", |world| {
            world.state().mail.push(mail.clone());
            Ok(())
        })
    }

    fn send(&self, event: &Event) -> Result<()> {
        self.process.write("event", |world| {
            world.state().events.push(event.clone());
            Ok(())
        })
    }
}

impl Warehouse for Ports {
    fn dialect(&self, _tenant: &Tenant) -> Dialect {
        Dialect::Sqlite
    }

    fn submit(&self, tenant: &Tenant, steps: &[Step]) -> Result<String> {
        if self.process.world.happens(|plan| plan.failure_chance) {
            return Ok(BUSY_TICKET.into());
        }
        let name = format!("{} statements", steps.len());
        self.process.write(&name, |world| world.warehouse.submit(tenant, steps))
    }

    fn query(&self, tenant: &Tenant, query: &str, visit: &mut RowVisitor) -> Result<Option<QuerySummary>> {
        self.process.read(|world| world.warehouse.query(tenant, query, visit))
    }

    fn query_rows(&self, tenant: &Tenant, query: &str) -> Result<Option<Rows>> {
        self.process.read(|world| world.warehouse.query_rows(tenant, query))
    }

    fn submit_create_database(&self, tenant: &Tenant) -> Result<String> {
        self.process.write("create database", |world| world.warehouse.submit_create_database(tenant))
    }

    fn remove(&self, tenant: &Tenant) -> Result<()> {
        self.process.write("drop database", |world| world.warehouse.remove(tenant))
    }

    fn poll(&self, ticket: &str) -> Result<Progress> {
        let is_running = self.process.world.happens(|plan| plan.switch_chance);
        self.process.read(|world| {
            if ticket == BUSY_TICKET {
                return Ok(Progress::Failed(Failure::Busy));
            }
            if is_running {
                return Ok(Progress::Running);
            }
            world.warehouse.poll(ticket)
        })
    }
}
