//! `fleet serve` runs the console and the customer's API on an embedded home, and processes uploads as they land.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use fleet_console::{Console, Issuer, LocalTransfers, sign_in_link};
use fleet_local::{Home, WarehouseMode};
use fleet_model::artifacts::Actor;
use fleet_service::Fleet;
use fleet_service::credentials::{self, NewCredential};
use fleet_service::records::Grant;
use jiff::SignedDuration;
use serde_json::json;

use crate::backend::local_user;
use crate::exit::Exit;
use crate::global::Global;
use crate::terminal;

const LINK_LIFETIME: SignedDuration = SignedDuration::from_hours(24);
const PAUSE: Duration = Duration::from_millis(250);
pub const USUAL_PORT: u16 = 7070;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);

#[derive(Args)]
#[command(after_help = "It listens on this machine only, and processes uploads as they land.")]
pub struct Serve {
    /// 0 takes any free one
    #[arg(long, default_value_t = USUAL_PORT)]
    port: u16,
    /// For each tenant's keys and links together
    #[arg(long, value_name = "COUNT", default_value_t = fleet_console::REQUESTS_PER_MINUTE)]
    requests_per_minute: u32,
}

impl Serve {
    pub fn run(self, global: &Global) -> Result<Exit> {
        ensure!(global.stack.is_none(), "A stack serves its own console, at its ConsoleUrl output.");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port))
            .with_context(|| format!("listening on port {}", self.port))?;
        let url = format!("http://{}", listener.local_addr()?);
        let home = Arc::new(Home::open(global.home_path(), WarehouseMode::Enabled)?);
        print_links(global, &home.fleet, &url)?;
        repeat_in_background(&home, process_uploads);
        repeat_in_background(&home, run_requested_dry_runs);
        repeat_in_background(&home, make_previews);

        let direct = Arc::new(LocalTransfers::new(&url));
        let console = Console {
            fleet: home.fleet.clone(),
            transfers: direct.clone(),
            direct: Some(direct),
            url,
            issuer: Issuer::from_environment(),
            requests_per_minute: self.requests_per_minute,
            may_query_warehouse: true,
        };
        fleet_console::serve(console, listener)?;
        Ok(Exit::Done)
    }
}

fn print_links(global: &Global, fleet: &Fleet, url: &str) -> Result<()> {
    let approver = operator_link(fleet, url, Grant::Approver)?;
    let viewer = operator_link(fleet, url, Grant::Viewer)?;
    if global.json {
        // This is one line, so that a script can read it while the server goes on.
        say!("{}", json!({"url": url, "approver_link": approver, "viewer_link": viewer}));
        return Ok(());
    }
    say!("Fleet is serving {url}. These links sign you in for a day.\n");
    say!("  Approver  {approver}");
    say!("  Viewer    {viewer}\n");
    say!("`{} tenant link` makes one for a customer.", global.program());
    Ok(())
}

fn operator_link(fleet: &Fleet, url: &str, grant: Grant) -> Result<String> {
    let actor = Actor { name: local_user(), reason: None };
    let session = NewCredential {
        tenant: None,
        grant,
        label: &actor.name,
        expires_at: Some(fleet.now() + LINK_LIFETIME),
    };
    Ok(sign_in_link(url, &credentials::issue(fleet, session, &actor)?.token))
}

fn process_uploads(home: &Home) -> Result<()> {
    Ok(fleet_local::serve(home, &|error| terminal::warn(&format!("error: {error}")))?)
}

fn make_previews(home: &Home) -> Result<()> {
    Ok(fleet_local::serve_previews(home, &|error| terminal::warn(&format!("error: {error}")))?)
}

fn run_requested_dry_runs(home: &Home) -> Result<()> {
    Ok(fleet_local::run_requested_dry_runs(home)?)
}

/// Does `work` on a thread of its own, and again whenever it returns.
fn repeat_in_background(home: &Arc<Home>, work: fn(&Home) -> Result<()>) {
    let home = home.clone();
    std::thread::spawn(move || {
        loop {
            match work(&home) {
                Ok(()) => std::thread::sleep(PAUSE),
                Err(error) => {
                    terminal::warn(&format!("error: {error:#}"));
                    std::thread::sleep(PAUSE_AFTER_FAILURE);
                }
            }
        }
    });
}
