//! The list of commands, and the dispatch to each.

use anyhow::{Result, ensure};
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
use fleet_model::contract::Contract;
use fleet_model::json_schema;
use fleet_model::manifest::Manifest;
use fleet_model::models::Model;

use crate::commands::{
    backup, check, config, dataset, demo, doctor, export, model, profile, rebuild, recover, release, replay,
    report, retention, retract, run, schema, serve, sql, status, sweep, template, tenant, trace, upload,
    verify, warehouse,
};
use crate::exit::Exit;
use crate::global::Global;
use crate::terminal;

const AFTER_HELP: &str = "\
Examples:
  fleet demo
  fleet tenant add --company acme --tenant acme-north
  fleet upload orders.csv --tenant acme-north --dataset orders --version 1.0.0 --wait
  fleet schema approve --tenant acme-north --dataset orders --version 1.0.0
  fleet sql --tenant acme-north 'SELECT * FROM curated.orders'

Exit codes: 0 done, 1 refused or found wrong, 2 the command itself failed, 3 waiting for an operator.";

/// The gate between customers' data files and the warehouse.
#[derive(Parser)]
// The help is not wrapped, since an example that is broken over two lines cannot be copied.
#[command(name = "fleet", version, after_help = AFTER_HELP, term_width = 0)]
pub struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Tell the whole story on the bundled examples
    Demo,
    /// Describe a file: its columns, its first rows and its trouble
    Profile(profile::Profile),
    /// Give a file or a package the verdict that the pipeline would, offline
    Check(check::Check),
    /// Register, list, suspend and purge tenants
    #[command(subcommand)]
    Tenant(tenant::Tenant),
    /// Show or set a dataset's policies
    Dataset(dataset::Dataset),
    /// Send a file and its manifest to landing
    Upload(Box<upload::Upload>),
    /// Process what has landed (embedded only)
    Run(run::Run),
    /// Show one upload or batch, or list a tenant's
    Status(status::Status),
    /// Review, approve and export schema versions
    #[command(subcommand)]
    Schema(schema::Schema),
    /// Keep contracts for exports that many tenants send
    #[command(subcommand)]
    Template(template::Template),
    /// Keep the business models that every tenant's files are brought into
    #[command(subcommand)]
    Model(model::Model),
    /// Keep tenants, policies, models, templates and contracts as files
    #[command(subcommand)]
    Config(config::Config),
    /// Show or set how long quarantine, profiles and validation reports are kept
    Retention(retention::Retention),
    /// Run uploads or batches again
    Replay(replay::Replay),
    /// Take a published upload or batch out of the warehouse
    Retract(retract::Retract),
    /// Publish an upload that is held, or discard it
    Release(release::Release),
    /// Drop a tenant's tables and load them again from raw
    Rebuild(rebuild::Rebuild),
    /// Serve the console and the customer's API on this machine (embedded only)
    Serve(serve::Serve),
    /// Query a tenant's warehouse, or the models of all tenants
    Sql(sql::Sql),
    /// Write the current rows of an entity or a model as Parquet or CSV
    Export(export::Export),
    /// Find the files, and the rows in them, that a row of a table came from
    Trace(trace::Trace),
    /// Compare the tenants' datasets by refusals, bad rows, lateness and time to load
    Report(report::Report),
    /// Restart stalled work, and report what has waited too long
    Sweep(sweep::Sweep),
    /// Audit the registry, the bucket and the warehouse against each other
    Verify(verify::Verify),
    /// Take a consistent copy of a home, even while it serves (embedded only)
    Backup(backup::Backup),
    /// Make a home of a backup (embedded only)
    Restore(backup::Restore),
    /// Find again in the bucket the approvals and uploads that the registry has lost
    Recover(recover::Recover),
    /// Prepare Redshift for a stack, and grant tables to database roles
    #[command(subcommand)]
    Warehouse(warehouse::Warehouse),
    /// Check a deployment from end to end with a canary upload
    Doctor(doctor::Doctor),
    /// Print the JSON Schema of a manifest, a contract or a model
    JsonSchema { of: Document },
    /// Print completions for a shell
    #[command(after_help = "Example:\n  source <(fleet completions bash)")]
    Completions { shell: Shell },
}

#[derive(Clone, ValueEnum)]
enum Document {
    Manifest,
    Contract,
    Model,
}

impl Cli {
    pub fn run(self) -> Result<Exit> {
        dispatch(self.command, &self.global)
    }
}

fn dispatch(command: Command, global: &Global) -> Result<Exit> {
    ensure!(global.home.is_none() || global.stack.is_none(), "Give --home or --stack, not both.");
    match command {
        Command::Demo => {
            demo::run(global, |words, global| dispatch(Cli::try_parse_from(words)?.command, global))
        }
        Command::Profile(command) => command.run(global),
        Command::Check(command) => command.run(global),
        Command::Tenant(command) => command.run(global),
        Command::Dataset(command) => command.run(global),
        Command::Upload(command) => command.run(global),
        Command::Run(command) => command.run(global),
        Command::Status(command) => command.run(global),
        Command::Schema(command) => command.run(global),
        Command::Template(command) => command.run(global),
        Command::Model(command) => command.run(global),
        Command::Retention(command) => command.run(global),
        Command::Replay(command) => command.run(global),
        Command::Retract(command) => command.run(global),
        Command::Release(command) => command.run(global),
        Command::Rebuild(command) => command.run(global),
        Command::Serve(command) => command.run(global),
        Command::Sql(command) => command.run(global),
        Command::Export(command) => command.run(global),
        Command::Sweep(command) => command.run(global),
        Command::Verify(command) => command.run(global),
        Command::Config(command) => command.run(global),
        Command::Trace(command) => command.run(global),
        Command::Report(command) => command.run(global),
        Command::Backup(command) => command.run(global),
        Command::Restore(command) => command.run(global),
        Command::Recover(command) => command.run(global),
        Command::Warehouse(command) => command.run(global),
        Command::Doctor(command) => command.run(global),
        Command::JsonSchema { of } => {
            match of {
                Document::Manifest => terminal::json(&json_schema::<Manifest>()),
                Document::Contract => terminal::json(&json_schema::<Contract>()),
                Document::Model => terminal::json(&json_schema::<Model>()),
            }
            Ok(Exit::Done)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "fleet", &mut script);
            say!("{}", String::from_utf8_lossy(&script));
            Ok(Exit::Done)
        }
    }
}
