//! Reads the current rows of an entity or a model out of the warehouse, for one tenant or for all.

use std::io::Write;

use fleet_engine::parquet::TableWriter;
use fleet_etl::sql::{Sql, served_views};
use fleet_etl::{EntityColumns, cell_text, is_loaded, with_standard_fraction};
use fleet_model::contract::{DataType, Field};
use fleet_model::entity::{HISTORY_SUFFIX, widened};
use fleet_model::models::{COMPANY_COLUMN, TENANT_COLUMN};
use fleet_model::{ModelName, TenantId};
use fleet_store::records::Tenant;
use fleet_store::{Error, Result};

use crate::fleet::Fleet;
use crate::{models, tenants, warehouse};

pub enum Subject {
    Entity(String),
    Model(ModelName),
}

/// One tenant's table or view.
struct Part {
    tenant: Tenant,
    /// Its quoted name.
    table: String,
    fields: Vec<Field>,
}

/// An export whose columns are known, and whose rows have not been read yet.
pub struct Export<'a> {
    fleet: &'a Fleet,
    parts: Vec<Part>,
    /// The columns of all parts, each in a type that holds the values of all.
    own_fields: Vec<Field>,
    has_tenant_columns: bool,
}

impl<'a> Export<'a> {
    /// With no tenant, the export has the rows of every tenant, and says whose each is.
    pub fn of(fleet: &'a Fleet, subject: &Subject, tenant: Option<&TenantId>) -> Result<Self> {
        let candidates = tenants::one_or_all(fleet, tenant)?;
        let (parts, name) = match subject {
            Subject::Entity(entity) => (entity_parts(fleet, entity, candidates)?, format!("entity {entity}")),
            Subject::Model(model) => (model_parts(fleet, model, &candidates)?, format!("model {model}")),
        };
        if parts.is_empty() {
            let whose = tenant.map_or("any tenant".into(), |tenant| format!("tenant {tenant}"));
            return Err(Error::Invalid(format!("Nothing of the {name} has been loaded for {whose}.")));
        }
        Ok(Self { fleet, own_fields: fields_of_all(&parts), parts, has_tenant_columns: tenant.is_none() })
    }

    pub fn fields(&self) -> Vec<Field> {
        let mut fields = self.own_fields.clone();
        if self.has_tenant_columns {
            // An entity may have such a column of its own, but none whose name begins with an underscore.
            let is_taken =
                fields.iter().any(|field| field.name == COMPANY_COLUMN || field.name == TENANT_COLUMN);
            let prefix = if is_taken { "_" } else { "" };
            for name in [COMPANY_COLUMN, TENANT_COLUMN] {
                fields.push(Field {
                    name: format!("{prefix}{name}"),
                    data_type: DataType::String,
                    required: false,
                });
            }
        }
        fields
    }

    /// Gives `visit` each row as text in the standard spellings, and returns the number of rows.
    pub fn each_row(&self, mut visit: impl FnMut(&[Option<String>]) -> Result<()>) -> Result<u64> {
        let mut count = 0;
        for Part { tenant, table, fields } in &self.parts {
            let stored_type = |column: &Field| {
                fields.iter().find(|stored| stored.name == column.name).map(|stored| stored.data_type)
            };
            let stored_types: Vec<Option<DataType>> = self.own_fields.iter().map(stored_type).collect();

            warehouse::each_row_of(self.fleet, tenant, table, &self.own_fields, &mut |row| {
                let mut cells = Vec::new();
                for ((value, column), stored_type) in row.into_iter().zip(&self.own_fields).zip(&stored_types)
                {
                    cells.push(
                        cell_text(value).map(|text| standard_spelling(text, *stored_type, column.data_type)),
                    );
                }
                if self.has_tenant_columns {
                    cells.extend([Some(tenant.company_id.to_string()), Some(tenant.tenant_id.to_string())]);
                }
                count += 1;
                visit(&cells)
            })?;
        }
        Ok(count)
    }

    /// Returns the number of rows.
    pub fn write_parquet(&self, out: impl Write + Send) -> Result<u64> {
        let mut writer = TableWriter::new(&self.fields(), out)?;
        let count = self.each_row(|cells| Ok(writer.push(cells)?))?;
        writer.close()?;
        Ok(count)
    }
}

/// Respells a value that the warehouse gave for a column of one tenant's table, whose type may be narrower than the
/// export's.
fn standard_spelling(text: String, stored_type: Option<DataType>, exported_type: DataType) -> String {
    match (stored_type, exported_type) {
        (Some(DataType::Date), DataType::Timestamp) => text + "T00:00:00Z",
        (Some(DataType::Time | DataType::Timestamp), _) => with_standard_fraction(&text),
        _ => text,
    }
}

fn entity_parts(fleet: &Fleet, entity: &str, tenants: Vec<Tenant>) -> Result<Vec<Part>> {
    if entity.ends_with(HISTORY_SUFFIX) {
        return Err(Error::Invalid(
            "An export has current rows. Use `fleet sql --csv` for a history.".into(),
        ));
    }
    let warehouse = warehouse::require(fleet)?;
    let mut parts = Vec::new();
    for tenant in tenants {
        if !is_loaded(fleet.etl(), &tenant.tenant_id, entity)? {
            continue;
        }
        let sql = Sql { dialect: warehouse.dialect(&tenant), entity };
        let query = |query: &str| warehouse::found_for(&tenant, warehouse.query_rows(&tenant, query));
        let fields = EntityColumns::read(fleet.etl(), sql, query)?.curated();
        if !fields.is_empty() {
            parts.push(Part { tenant, table: sql.curated(), fields });
        }
    }
    Ok(parts)
}

fn model_parts(fleet: &Fleet, name: &ModelName, tenants: &[Tenant]) -> Result<Vec<Part>> {
    let warehouse = warehouse::require(fleet)?;
    let model = models::require(fleet, name, None)?.model;
    let current_rows = served_views(&model).remove(0);
    let mut parts = Vec::new();
    for tenant in models::serving_tenants(fleet, &model)? {
        if tenants.iter().any(|wanted| wanted.tenant_id == tenant.tenant_id) {
            let table = warehouse.dialect(&tenant).serving_view(&current_rows.name);
            parts.push(Part { tenant, table, fields: current_rows.fields.clone() });
        }
    }
    Ok(parts)
}

fn fields_of_all(parts: &[Part]) -> Vec<Field> {
    let mut all: Vec<Field> = Vec::new();
    for field in parts.iter().flat_map(|part| &part.fields) {
        match all.iter_mut().find(|known| known.name == field.name) {
            Some(known) => {
                known.data_type = widened(known.data_type, field.data_type).unwrap_or(DataType::String)
            }
            None => all.push(Field { required: false, ..field.clone() }),
        }
    }
    all
}
