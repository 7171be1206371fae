//! What S3, SQS, Step Functions, the customers and the operators do, one step at a time.

use fleet_model::artifacts::Actor;
use fleet_model::paths;
use fleet_model::stage::{Caught, Failure};
use fleet_onboarding::review::Approval;
use fleet_pipeline::routing::Position;
use fleet_pipeline::{From, Pipeline, Sweep};
use fleet_store::records::{Tenant, Tombstone};
use fleet_store::{Error, Result};
use jiff::SignedDuration;

use crate::ports::{Ports, World};
use crate::story::{Deed, Story, Strategy, VERSIONS, contract, tenant_id};

#[derive(Debug, Clone)]
pub enum Job {
    /// With the number of the package, and of its next object.
    Put(usize, usize),
    Event(String),
    /// With the retries that it has spent.
    Stage(Position, u32),
    Failed(Failure),
    Operate(usize, Deed),
    Sweep {
        full: bool,
    },
}

/// What follows a job.
pub enum Then {
    Nothing,
    After(u32, Job),
    /// An operator waits for something to act on.
    NotYet,
}

pub fn actor() -> Actor {
    Actor { name: "operator".into(), reason: None }
}

impl Job {
    fn is_purged(&self, world: &World) -> bool {
        let tenant = match self {
            Self::Event(key) => paths::tenant_of(key),
            Self::Stage(Position { message, .. }, _) | Self::Failed(Failure { message, .. }) => {
                paths::tenant_of(&message.key)
            }
            Self::Operate(tenant, deed) if *deed != Deed::Purge => tenant_id(*tenant).parse().ok(),
            _ => None,
        };
        tenant.is_some_and(|tenant| world.memory.contents().items.contains_key(&Tombstone::key_of(&tenant)))
    }

    pub fn run(&self, story: &Story, world: &World, ports: &Ports) -> Then {
        let pipeline = ports.pipeline();
        let result = match self {
            Self::Put(package, index) => {
                let objects = story.sent[*package].objects();
                // The customer's credentials end with the purge.
                if Self::Event(objects[0].0.clone()).is_purged(world) {
                    return Then::Nothing;
                }
                world.memory.land(&objects[*index].0, &objects[*index].1);
                let seconds = world.state().random.choice([0, 0, 0, 1, 400]).unwrap();
                let next = (index + 1 < objects.len()).then_some(Self::Put(*package, index + 1));
                Ok(next.map_or(Then::Nothing, |next| Then::After(seconds, next)))
            }
            Self::Event(key) => pipeline.trigger(key).map(|_| Then::Nothing),
            Self::Stage(position, _) => {
                pipeline.run_stage(position.stage, &position.message).map(|outcome| {
                    let next = position.after(&outcome);
                    next.map_or(Then::Nothing, |(next, seconds)| Then::After(seconds, Self::Stage(next, 0)))
                })
            }
            Self::Failed(failure) => pipeline.record_failure(failure).map(|()| Then::Nothing),
            Self::Operate(tenant, deed) => operate(&pipeline, story, *tenant, deed),
            Self::Sweep { full } => sweep(&pipeline, ports, *full),
        };
        match (result, self) {
            // A purge takes away what work under way needs.
            (Err(Error::Fault(_) | Error::Invalid(_)), _) if self.is_purged(world) => Then::Nothing,
            // Without versions, a late run under an earlier revision overwrites it. The sweep's restart mends that.
            (Err(Error::Fault(fault)), _)
                if fault.contains("a replay writes it again") && !world.memory.is_versioned =>
            {
                Then::Nothing
            }
            (Err(Error::Fault(fault) | Error::Invalid(fault)), _) if !ports.is_dead() => {
                panic!("{self:?} failed for good, though every fault was a passing one: {fault}")
            }
            (Ok(then), _) if !ports.is_dead() => then,
            // A killed stage takes its execution with it, so only the sweep can go on.
            (_, Self::Stage(..)) if ports.is_dead() => Then::Nothing,
            (_, Self::Stage(position, 0)) => Then::After(2, Self::Stage(position.clone(), 1)),
            (_, Self::Stage(Position { stage, message }, _)) => {
                let error = Caught { error: "Fleet.Outage".into(), cause: None };
                Then::After(0, Self::Failed(Failure { stage: *stage, message: message.clone(), error }))
            }
            (_, Self::Failed(_) | Self::Sweep { .. }) => Then::Nothing,
            // An operator who sees the command fail may well think that it worked, if the status says so.
            (_, Self::Operate(tenant, deed)) if has_taken_effect(world, *tenant, deed) => Then::Nothing,
            (_, Self::Operate(_, Deed::Rebuild { is_repeated: false })) => Then::Nothing,
            _ => Then::After(2, self.clone()),
        }
    }
}

fn has_taken_effect(world: &World, tenant: usize, deed: &Deed) -> bool {
    let (Deed::Approve(version) | Deed::Reject(version)) = deed else { return false };
    let key = fleet_store::Key::new(
        format!("schemas#{}", tenant_id(tenant)),
        format!("things#{}", VERSIONS[*version]),
    );
    world.memory.contents().items.get(&key).is_some_and(|item| !item.body.contains(r#""status":"Pending""#))
}

fn operate(pipeline: &Pipeline, story: &Story, tenant: usize, deed: &Deed) -> Result<Then> {
    let (onboarding, id, actor) = (&pipeline.onboarding, tenant_id(tenant).parse().unwrap(), &actor());
    let has_begun_loading = || {
        let load_files = pipeline.services.objects.first(&format!("load/company_id=c/tenant_id={id}/"), 1);
        load_files.map(|files| !files.is_empty())
    };
    match deed {
        Deed::Rebuild { .. } | Deed::AmendToMerge if !has_begun_loading()? => return Ok(Then::NotYet),
        Deed::Rebuild { .. } => drop(pipeline.rebuild(&id, actor)?),
        Deed::AmendToMerge => {
            let version =
                onboarding.require_version(&id, &"things".parse().unwrap(), &VERSIONS[0].parse().unwrap())?;
            let contract = &onboarding.draft(&version, Some(&contract(Strategy::Merge, 0, false)))?;
            onboarding.amend(
                &version,
                &Approval { contract, seen: &version.contract, breaking: true, actor },
                false,
            )?;
        }
        Deed::Purge => {
            let is_under_way = Tombstone::exists(&pipeline.services.registry, &id)?;
            if !is_under_way && !has_begun_loading()? {
                return Ok(Then::NotYet);
            }
            pipeline.purge(&id, actor)?;
        }
        Deed::Approve(number) | Deed::Reject(number) | Deed::Amend(number) => {
            let (dataset, name) = ("things".parse().unwrap(), VERSIONS[*number].parse().unwrap());
            let version = match onboarding.require_version(&id, &dataset, &name) {
                Err(Error::Invalid(_)) => return Ok(Then::NotYet),
                other => other?,
            };
            let is_amendment = matches!(deed, Deed::Amend(_));
            if is_amendment && version.approval_number.is_none() {
                return Ok(Then::NotYet);
            }
            let contract =
                &onboarding.draft(&version, Some(&contract(story.tenants[tenant], *number, is_amendment)))?;
            let approval = &Approval { contract, seen: &version.contract, breaking: is_amendment, actor };
            let decided = match deed {
                Deed::Reject(_) => onboarding.reject(&version, actor),
                Deed::Amend(_) => onboarding.amend(&version, approval, true),
                _ => onboarding.approve(&version, approval),
            };
            let is_contested = !is_amendment
                && [Deed::Reject, Deed::Amend]
                    .iter()
                    .any(|other| story.deeds.contains(&(tenant, other(*number))));
            match decided {
                Err(Error::Invalid(_)) if is_contested => {}
                other => drop(other?),
            }
        }
        Deed::Retract(upload) | Deed::Replay(upload) => {
            let Some(target) = pipeline.find_upload(&id, &upload.parse().unwrap())? else {
                return Ok(Then::NotYet);
            };
            match deed {
                Deed::Replay(_) => pipeline.replay(&target, From::Landing, actor)?,
                _ if target.status().is_published() => pipeline.retract(&target, actor)?,
                _ => return Ok(Then::NotYet),
            }
        }
    }
    Ok(Then::Nothing)
}

fn sweep(pipeline: &Pipeline, ports: &Ports, full: bool) -> Result<Then> {
    let swept = pipeline.sweep(Sweep { full, ..Sweep::default() })?;
    assert_eq!(swept.stalled, Vec::<String>::new(), "the sweep gave up");
    for tenant in Tenant::all(&pipeline.services.registry)? {
        pipeline.send_events(&tenant.tenant_id, ports, SignedDuration::ZERO)?;
        pipeline.deliver(&tenant.tenant_id, ports, false)?;
    }
    // As the runbook says.
    swept.unfinished_purges.iter().try_for_each(|tenant| pipeline.purge(tenant, &actor()).map(drop))?;
    Ok(Then::Nothing)
}
