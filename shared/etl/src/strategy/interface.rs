//! The trait that holds everything in which load strategies differ.

use crate::Entry;
use crate::plan::LiveChange;
use crate::sql::Sql;
use crate::sql::compared::Compared;
use crate::sql::entity_tables::EntityTables;
use crate::sql::groups::Grouping;
use crate::sql::ledger::IS_LIVE;

/// How the live batches of an entity are combined into its curated table.
///
/// A new table is filled by `fill`. After that, each change of the live batches moves only the rows that `find_moved`
/// finds. Either way the table must end up the same, in whichever order the batches were loaded.
///
/// The same result is worked out as one query by `select_kept`, for `fleet verify` and for Athena.
pub(crate) trait Strategy {
    /// The condition on the ledger for the effective batches, which are the live batches whose rows may count.
    fn effective_batches(&self, _sql: Sql) -> String {
        IS_LIVE.into()
    }

    /// Whether a change in one place of the batch order can change which batches of other places are effective.
    fn supersedes_other_places(&self) -> bool {
        false
    }

    /// Whether a batch can take the rows of other places out of the table.
    fn displaces_rows(&self) -> bool {
        true
    }

    /// The columns in which rows must agree for one to displace another, and by which they are looked up.
    fn competing_group(&self, _tables: EntityTables) -> Option<Grouping> {
        None
    }

    /// The statements that fill an empty curated table.
    fn fill(&self, tables: EntityTables) -> Vec<String> {
        tables.copy_to_curated(&self.effective_batches(tables.sql))
    }

    /// The statements that put into the table of `sql::moved` exactly the rows that enter or leave the curated table.
    /// The ledger has the change already, and the curated table does not.
    fn find_moved(&self, tables: EntityTables, change: &LiveChange) -> Vec<String>;

    /// Does as `find_moved` for a batch that ends no other, but puts the rows that meet no rival straight into the
    /// curated table, and lists the others in `moved::CONTESTED`. It returns `None` if the strategy cannot tell them apart.
    ///
    /// `unique_key` names columns in which no two of the batch's rows agree. It is empty if none are known.
    fn find_contested(
        &self,
        _tables: EntityTables,
        _begun: &Entry,
        _unique_key: &[String],
    ) -> Option<Vec<String>> {
        None
    }

    /// Selects the column list `names` for the rows that the curated table should have. The table expression `rows`
    /// has every row of the effective batches, and perhaps those of batches that have just stopped being effective.
    fn select_kept(&self, compared: &Compared, names: &str, rows: &str) -> String;

    /// Does as `select_kept`, where `table` is a stored table, which a query may name twice.
    fn select_kept_in_table(&self, compared: &Compared, names: &str, table: &str) -> String {
        self.select_kept(compared, names, table)
    }
}
