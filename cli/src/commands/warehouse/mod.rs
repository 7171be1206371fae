//! `fleet warehouse` and its subcommands, which see to a stack's Redshift and to a home's PostgreSQL.

mod grant;
mod roles;
mod setup;

use anyhow::{Context, Result};
use clap::Subcommand;

use crate::exit::Exit;
use crate::global::Global;

#[derive(Subcommand)]
pub enum Warehouse {
    /// Print the SQL that a superuser runs once in Redshift, before the first load
    Setup(setup::Setup),
    /// Show the database roles that tables are granted to, or set those of a home
    Roles(roles::Roles),
    /// Have the existing tables granted to those roles
    Grant(grant::Grant),
}

impl Warehouse {
    pub fn run(self, global: &Global) -> Result<Exit> {
        match self {
            Self::Setup(command) => {
                let stack =
                    global.stack.as_deref().context("A home has no Redshift to set up. Give --stack.")?;
                command.run(global, stack)
            }
            Self::Roles(command) => command.run(global),
            Self::Grant(command) => command.run(global),
        }
    }
}
