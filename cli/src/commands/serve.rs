//! `fleet serve`.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use fleet_console::{Console, Direct, Issuer, credentials};
use fleet_local::Home;
use fleet_store::Record;
use fleet_store::records::{Grant, Rehearsal};
use jiff::SignedDuration;
use serde_json::json;

use crate::backend::Backend;
use crate::{Exit, Global, show};

const LINKS_LAST: SignedDuration = SignedDuration::from_hours(24);
const PAUSE: Duration = Duration::from_millis(250);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);

#[derive(Args)]
#[command(after_help = "It listens on this machine only, and processes uploads as they land.")]
pub struct Serve {
    /// 0 takes any free one
    #[arg(long, default_value_t = 7070)]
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
        let (url, backend) = (format!("http://{}", listener.local_addr()?), global.backend_or_new_home()?);
        let (actor, Backend::Embedded(home)) = (backend.actor(&None)?, backend) else {
            unreachable!("there is no stack")
        };
        let (home, direct) = (Arc::new(home), Arc::new(Direct::new(&url)));
        let registry = &home.pipeline.services.registry;
        let link = |grant| {
            let (_, token) = credentials::issue(
                registry,
                None,
                grant,
                &actor.name,
                Some(registry.now() + LINKS_LAST),
                &actor,
            )?;
            Ok::<_, anyhow::Error>(credentials::link(&url, &token))
        };
        let (approver, viewer) = (link(Grant::Approver)?, link(Grant::Viewer)?);
        match global.json {
            true => say!("{}", json!({"url": url, "approver_link": approver, "viewer_link": viewer})),
            false => say!(
                "Fleet is serving {url}. These links sign you in for a day.\n\n  Approver  {approver}\n  Viewer    {viewer}\n\n`{} tenant link` makes one for a customer.",
                global.program()
            ),
        }
        keep_doing(&home, |home| Ok(home.serve(&|error| show::warn(&format!("error: {error}")))?));
        keep_doing(&home, rehearse_what_is_asked);
        let (pipeline, requests_per_minute) = (home.pipeline.clone(), self.requests_per_minute);
        let console = Console {
            pipeline,
            transfers: direct.clone(),
            direct: Some(direct),
            url,
            issuer: Issuer::from_environment(),
            requests_per_minute,
        };
        Ok(fleet_console::serve(console, listener).map(|()| Exit::Done)?)
    }
}

fn rehearse_what_is_asked(home: &Home) -> Result<()> {
    for tenant in home.tenants_with(Rehearsal::PARTITION)? {
        let all: Vec<Rehearsal> = home.pipeline.services.registry.all(&Rehearsal::all_of(&tenant))?;
        for rehearsal in all.iter().filter(|rehearsal| rehearsal.results.is_none()) {
            fleet_console::rehearse(&home.pipeline, &rehearsal.key())?;
        }
    }
    Ok(())
}

/// Does `work` on a thread of its own, and again whenever it returns.
fn keep_doing(home: &Arc<Home>, work: fn(&Home) -> Result<()>) {
    let home = home.clone();
    std::thread::spawn(move || {
        loop {
            match work(&home) {
                Ok(()) => std::thread::sleep(PAUSE),
                Err(error) => {
                    show::warn(&format!("error: {error:#}"));
                    std::thread::sleep(PAUSE_AFTER_FAILURE);
                }
            }
        }
    });
}
