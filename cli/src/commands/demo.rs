//! `fleet demo`: the real commands, on the bundled examples, in a home of their own.

use anyhow::{Result, ensure};
use clap::Parser;
use fleet_local::Home;

use crate::{Cli, Exit, Global, files};

macro_rules! examples {
    ($($name:literal),*) => { [$(($name, include_bytes!(concat!("../../../examples/", $name)).as_slice())),*] };
}

const EXAMPLES: [(&str, &[u8]); 5] = examples![
    "orders-monday.csv",
    "orders-tuesday.csv",
    "orders-renamed.csv",
    "orders-bad-rows.csv",
    "orders-contract.json"
];

/// What is told, the command, and how it must end. `@` stands for the flags that name the version.
const STORY: [(&str, &str, Exit); 9] = [
    ("A customer is registered.", "tenant add --company acme --tenant north", Exit::Done),
    (
        "Their first file has a version that Fleet has not seen, so it waits.",
        "upload orders-monday.csv @ --upload-id monday --wait",
        Exit::Waiting,
    ),
    (
        "Fleet has read every row and proposes a contract. The order numbers keep their zeros.",
        "schema show @",
        Exit::Done,
    ),
    (
        "The operator adds a key and some rules, and approves. The waiting file goes on.",
        "schema approve @ --contract orders-contract.json",
        Exit::Done,
    ),
    (
        "The next file goes straight through. It updates one order and adds another.",
        "upload orders-tuesday.csv @ --upload-id tuesday --wait",
        Exit::Done,
    ),
    (
        "A column is renamed without a new version. That is drift.",
        "upload orders-renamed.csv @ --upload-id renamed --wait",
        Exit::Wrong,
    ),
    (
        "A date does not exist, and an amount would have to be rounded.",
        "upload orders-bad-rows.csv @ --upload-id bad-rows --wait",
        Exit::Wrong,
    ),
    ("Every file is accounted for.", "status --tenant north", Exit::Done),
    ("The warehouse has each value intact, once.", "sql --tenant north", Exit::Done),
];
const QUERY: &str = "SELECT order_no, customer, ordered, amount, paid FROM curated.orders ORDER BY 1";

pub fn run(global: &Global) -> Result<Exit> {
    ensure!(global.stack.is_none(), "The demo runs embedded. `fleet doctor` tries a stack.");
    let scratch = tempfile::Builder::new().prefix("fleet-demo-").tempdir()?;
    let home = std::path::absolute(global.home.clone().unwrap_or(scratch.path().join("home")))?;
    ensure!(!Home::exists(&home), "{} is in use. The demo needs a new folder.", home.display());
    EXAMPLES.iter().try_for_each(|(name, bytes)| files::write(&scratch.path().join(name), bytes))?;
    std::env::set_current_dir(scratch.path())?;
    crate::show::never_ask();
    for (number, (story, command, expected)) in (1..).zip(STORY) {
        let command = command.replace('@', "--tenant north --dataset orders --version 1.0.0");
        let query = command.starts_with("sql").then_some(QUERY);
        say!(
            "{number}. {story}\n\n$ fleet {command}{}",
            query.map_or(String::new(), |query| format!(" '{query}'"))
        );
        let mut cli = Cli::try_parse_from(["fleet"].into_iter().chain(command.split(' ')).chain(query))?;
        cli.global = Global { home: Some(home.clone()), is_demo: true, ..global.clone() };
        ensure!(cli.run()? == expected, "Step {number} did not end as it should.");
        say!("");
    }
    match &global.home {
        Some(home) => say!(
            "Everything is kept in {0}. Try `fleet --home {0} status --tenant north --upload bad-rows`.",
            home.display()
        ),
        None => say!("The demo's files are gone now. `fleet demo --home DIR` keeps them."),
    }
    Ok(Exit::Done)
}
