//! Writes the curated table that one contract alone would give in Redshift.

use fleet_etl::sql::{Dialect, Sql};
use fleet_model::contract::Contract;
use fleet_model::entity::Shape;

/// This is the loader's own statement, laid out with one column on each line.
pub fn redshift_ddl(contract: &Contract) -> String {
    let mut shape = Shape::default();
    shape.absorb(&contract.fields(), &contract.table_rule());
    let statement = Sql { dialect: Dialect::Redshift, entity: &contract.entity }.create_table(&shape);
    let laid_out = statement.replacen("(\"", "(\n    \"", 1).replace(", \"", ",\n    \"");
    format!("{}\n);\n", laid_out.strip_suffix(')').unwrap_or(&laid_out))
}
