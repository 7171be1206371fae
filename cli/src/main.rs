//! The `fleet` command. It parses arguments, calls `fleet_service`, and prints the result.

#[macro_use]
mod terminal;

mod arguments;
#[cfg_attr(not(feature = "aws"), path = "without_aws.rs")]
mod aws;
mod backend;
mod cli;
mod commands;
mod csv_file;
mod executions;
mod exit;
mod files;
mod global;
mod print;
mod prompt;
mod remote;
mod roster;
mod waiting;

use std::process::ExitCode;

use clap::Parser;

/// The command itself failed. The other exit codes are those of `Exit`.
const FAILED: u8 = 2;

fn main() -> ExitCode {
    match cli::Cli::parse().run() {
        Ok(exit) => ExitCode::from(exit.code()),
        Err(error) => {
            terminal::warn(&format!("error: {error:#}"));
            ExitCode::from(FAILED)
        }
    }
}
