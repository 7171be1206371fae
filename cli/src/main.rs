//! The `fleet` command.

#[macro_use]
mod show;
mod backend;
mod commands;
mod files;
mod remote;
mod roster;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use fleet_model::contract::Contract;
use fleet_model::manifest::Manifest;

use commands::*;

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
// Not wrapped, since an example that is broken over two lines cannot be copied.
#[command(name = "fleet", version, after_help = AFTER_HELP, term_width = 0)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The embedded backend's folder [default: .fleet]
    #[arg(long, global = true, value_name = "DIR")]
    home: Option<PathBuf>,
    /// A deployed stack, in place of the embedded backend
    #[arg(long, global = true, value_name = "NAME")]
    stack: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[arg(skip)]
    is_demo: bool,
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
    /// Show or set how long quarantine, profiles and validation reports are kept
    Retention(retention::Retention),
    /// Run uploads or batches again
    Replay(operate::Replay),
    /// Take a published upload or batch out of the warehouse
    Retract(operate::Retract),
    /// Publish an upload that is held, or discard it
    Release(operate::Release),
    /// Drop a tenant's tables and load them again from raw
    Rebuild(operate::Rebuild),
    /// Serve the console and the customer's API on this machine (embedded only)
    Serve(serve::Serve),
    /// Query a tenant's warehouse
    Sql(sql::Sql),
    /// Restart stalled work, and report what has waited too long
    Sweep(run::Sweep),
    /// Audit the registry, the bucket and the warehouse against each other
    Verify(verify::Verify),
    /// Check a deployment from end to end with a canary upload
    Doctor(doctor::Doctor),
    /// Print the JSON Schema of a manifest or a contract
    JsonSchema { of: Document },
    /// Print completions for a shell
    #[command(after_help = "Example:\n  source <(fleet completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, ValueEnum)]
enum Document {
    Manifest,
    Contract,
}

/// How a command that ran to its end came out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Exit {
    Done = 0,
    /// A file was refused, a stage failed, or a check found something wrong.
    Wrong = 1,
    Waiting = 3,
}

impl Exit {
    pub fn wrong_if(is_wrong: bool) -> Self {
        if is_wrong { Self::Wrong } else { Self::Done }
    }
}

impl Cli {
    fn run(self) -> anyhow::Result<Exit> {
        let global = &self.global;
        anyhow::ensure!(global.home.is_none() || global.stack.is_none(), "Give --home or --stack, not both.");
        match self.command {
            Command::Demo => demo::run(global),
            Command::Profile(command) => command.run(global),
            Command::Check(command) => command.run(global),
            Command::Tenant(command) => command.run(global),
            Command::Dataset(command) => command.run(global),
            Command::Upload(command) => command.run(global),
            Command::Run(command) => command.run(global),
            Command::Status(command) => command.run(global),
            Command::Schema(command) => command.run(global),
            Command::Template(command) => command.run(global),
            Command::Retention(command) => command.run(global),
            Command::Replay(command) => command.run(global),
            Command::Retract(command) => command.run(global),
            Command::Release(command) => command.run(global),
            Command::Rebuild(command) => command.run(global),
            Command::Serve(command) => command.run(global),
            Command::Sql(command) => command.run(global),
            Command::Sweep(command) => command.run(global),
            Command::Verify(command) => command.run(global),
            Command::Doctor(command) => command.run(global),
            Command::JsonSchema { of: Document::Manifest } => {
                Ok(show::json(&fleet_model::json_schema::<Manifest>()))
            }
            Command::JsonSchema { of: Document::Contract } => {
                Ok(show::json(&fleet_model::json_schema::<Contract>()))
            }
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "fleet", &mut script);
                say!("{}", String::from_utf8_lossy(&script));
                Ok(Exit::Done)
            }
        }
    }
}

fn main() -> ExitCode {
    match Cli::parse().run() {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(error) => {
            show::warn(&format!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}
