//! What one call of the load stage knows, and how it submits work to the warehouse.

use fleet_model::artifacts::Audit;
use fleet_store::Result;
use fleet_store::records::Tenant;

use super::state::State;
use super::submission::{Submission, Work};
use crate::split_chains::Peer;
use crate::sql::ledger::select_snapshot;
use crate::sql::transactions::setup_transaction;
use crate::sql::{Dialect, Sql};
use crate::step::sql_steps;
use crate::{Entry, Etl, RawPackage, Step, Warehouse};

pub(super) struct Load<'a> {
    pub etl: &'a Etl,
    pub warehouse: &'a dyn Warehouse,
    pub tenant: Tenant,
    pub package: &'a RawPackage,
    /// The entry that the batch should have in its own entity's ledger.
    pub entry: Entry,
    /// The other batches of its place, if any of them loads another entity.
    pub peers: Vec<Peer>,
    pub retraction: Option<Audit>,
    pub state: State,
}

impl Load<'_> {
    /// The entity whose ledger is being brought up to date.
    pub fn entity(&self) -> &str {
        self.state.entities_to_visit.first().unwrap_or(&self.package.route.entity)
    }

    pub fn dialect(&self) -> Dialect {
        self.warehouse.dialect(&self.tenant)
    }

    pub fn sql(&self) -> Sql<'_> {
        Sql { dialect: self.dialect(), entity: self.entity() }
    }

    /// Asks for a snapshot of the ledger, which is created first if the entity has none.
    pub fn submit_ledger_read(&self) -> Result<Submission> {
        self.submit(sql_steps(setup_transaction(self.sql())), Work::ReadLedger)
    }

    /// Submits the statements as one transaction, which ends with the rows of the last.
    pub fn submit_plain(&self, statements: Vec<String>, work: Work) -> Result<Submission> {
        Ok(Submission { ticket: self.warehouse.submit(&self.tenant, &sql_steps(statements))?, work })
    }

    /// Submits the steps as one transaction. It ends by reading the snapshot that the next is planned from.
    pub fn submit(&self, mut steps: Vec<Step>, work: Work) -> Result<Submission> {
        steps.push(Step::Sql(select_snapshot(self.sql(), &self.entry)));
        let ticket = self.warehouse.submit(&self.tenant, &steps)?;
        Ok(Submission { ticket, work })
    }
}
