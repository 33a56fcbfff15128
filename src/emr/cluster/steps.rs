//! Steps are jobs, and schedulers add thousands. So state has only those that the config wrote.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::api::{Api, PACE};
use super::spec::Step;
use crate::engine::{
    Disruption, Error, ErrorKind, Note, Notes, Pace, PlanDraft, Poll, Result, WriteOp,
};
use crate::model::{Cost, Node, Value};
use crate::transport::{Page, Repeat, pages};

pub const FIELD: &str = "step";
const MOST_AT_ONCE: usize = 256;
const MOST_LISTED: usize = 1000;
const MOST_SENDS: usize = 3;
/// How long a list may lack a step that EMR has taken.
const SEARCH: Pace = Pace {
    lag: std::time::Duration::from_secs(5),
    ..PACE
};

/// Steps were sent by an update that did not finish, so state may lack them.
#[derive(Serialize, Deserialize)]
pub struct Unrecorded {
    /// The cluster's newest step before that.
    after: Option<String>,
}

impl Note for Unrecorded {
    const KEY: &'static str = "unrecorded_steps";
}

/// The names of the steps that the config had at an import or a takeover. They count as run, even
/// if `ignore_changes` has kept them out of state.
#[derive(Default, Serialize, Deserialize)]
struct Adopted(Vec<String>);

impl Note for Adopted {
    const KEY: &'static str = "adopted_steps";
}

impl Adopted {
    /// Whether a step of this name has run. Each counts once.
    fn take(&mut self, name: Option<&str>) -> bool {
        let index = self.0.iter().position(|it| Some(it.as_str()) == name);
        index.map(|index| self.0.remove(index)).is_some()
    }
}

pub fn note_adoption(written: &Node, notes: &mut Notes) {
    let steps = written.at(FIELD).items();
    let names = steps.filter_map(|it| it.at("name").as_str().map(String::from));
    notes.set(&Adopted(names.collect()));
}

pub fn to_api(step: &Step) -> Json {
    let jar = &step.hadoop_jar_step;
    let mut run = json!({"Jar": jar.jar});
    if let Some(class) = &jar.main_class {
        run["MainClass"] = json!(class);
    }
    if let Some(args) = jar.args.as_ref().filter(|it| !it.is_empty()) {
        run["Args"] = json!(args);
    }
    if let Some(properties) = jar.properties.as_ref().filter(|it| !it.is_empty()) {
        let pair = |(key, value): (&String, &String)| json!({"Key": key, "Value": value});
        run["Properties"] = properties.iter().map(pair).collect();
    }
    json!({"Name": step.name, "ActionOnFailure": step.action_on_failure, "HadoopJarStep": run})
}

/// How many of `wanted`, from its start, are steps of `had` in their order. The rest are new.
fn kept<T: PartialEq>(had: &[T], wanted: &[T]) -> usize {
    let mut rest = had.iter();
    let is_kept = |step: &&T| rest.any(|earlier| earlier == *step);
    wanted.iter().take_while(is_kept).count()
}

/// Without the empty values that mean unset.
fn meaning(value: &Value) -> Value {
    match value {
        Value::List(items) => Value::List(items.iter().map(meaning).collect()),
        Value::Map(_) => {
            let entries = value.entries().filter(|(_, entry)| !entry.is_empty());
            entries.map(|(key, entry)| (key, meaning(entry))).collect()
        }
        _ => value.clone(),
    }
}

pub fn modify_plan(plan: &mut PlanDraft) {
    let written = plan.config.at(FIELD);
    if plan.is_create() {
        return check_count(plan, written.items().count());
    }
    if plan.prior.at(FIELD).is_set() {
        plan.notes.remove::<Adopted>();
    }
    if !plan.changes.affects(FIELD) {
        return;
    }
    let meanings = |steps: &Node| meaning(steps.value).items().to_vec();
    let (had, wanted) = (meanings(&plan.prior.at(FIELD)), meanings(&written));
    let count = kept(&had, &wanted);
    // A step that has moved would run again.
    let may_have_moved = |step: &Value| {
        let name = step.get("name");
        let mut dropped = had.iter().filter(|it| !wanted[..count].contains(it));
        dropped.any(|it| name.is_unknown() || it.get("name") == name)
    };
    let mut adopted: Adopted = plan.notes.get().ok().flatten().unwrap_or_default();
    let mut new: Vec<_> = written.items().skip(count).collect();
    new.retain(|step| !adopted.take(step.at("name").as_str()));
    let cost = match &new[..] {
        [] if !written.is_unknown() => Cost::StateOnly,
        [] if !had.is_empty() => Cost::Replace,
        new if !new.iter().any(|it| may_have_moved(it.value)) => Cost::InPlace,
        _ => Cost::Replace,
    };
    plan.changes.set_cost(FIELD, cost);
    if cost == Cost::Replace {
        let effect = "A step that EMR has taken cannot be edited. To keep the cluster, append the \
                      new version, or give it another name.";
        return plan.disruptions.explain(Disruption::Replace, effect);
    }
    check_count(plan, new.len());
    let is_concurrent = plan.config.at("step_concurrency_level").as_i64() > Some(1);
    for action in new.iter().map(|it| it.at("action_on_failure")) {
        if is_concurrent && action.as_str().is_some_and(|word| word != "CONTINUE") {
            let detail = "While steps run side by side, EMR adds only a step whose action is CONTINUE. Write that.";
            plan.diagnostics.error_at(&action, detail);
        }
    }
}

fn check_count(plan: &mut PlanDraft, new: usize) {
    if new > MOST_AT_ONCE {
        let detail = format!(
            "These are {new} new steps, and at most {MOST_AT_ONCE} may wait or run. Add some later."
        );
        plan.diagnostics.error_at(&plan.config.at(FIELD), detail);
    }
}

/// Sends each new step once, and does not wait for it to run.
pub async fn append(api: &Api<'_>, op: &WriteOp, had: &[Step], wanted: &[Step]) -> Result<()> {
    let [had, wanted] = [had, wanted].map(|steps| steps.iter().map(to_api).collect::<Vec<_>>());
    let mut adopted = op.recall::<Adopted>()?.unwrap_or_default();
    let mut new = wanted[kept(&had, &wanted)..].to_vec();
    new.retain(|step| !adopted.take(step["Name"].as_str()));
    let mut new = &new[..];
    let unrecorded = match op.recall::<Unrecorded>()? {
        Some(earlier) => {
            new = &new[taken(api, &earlier, new).await?..];
            earlier
        }
        None => Unrecorded {
            after: newest(api).await?,
        },
    };
    if new.is_empty() {
        return Ok(());
    }
    op.remember(&unrecorded);
    let mut sends = 0;
    loop {
        sends += 1;
        let input = json!({"Steps": new});
        match api.write(op, "AddJobFlowSteps", input, Repeat::Never).await {
            Err(error) if error.kind == ErrorKind::Uncertain => {
                if shows_soon(api, &unrecorded, new).await? {
                    return Ok(());
                } else if sends == MOST_SENDS {
                    return Err(error);
                }
            }
            sent => return sent,
        }
    }
}

async fn shows_soon(api: &Api<'_>, sent: &Unrecorded, steps: &[Json]) -> Result<bool> {
    let deadline = tokio::time::Instant::now() + SEARCH.lag;
    let classify = |count| match count == steps.len() {
        false if tokio::time::Instant::now() < deadline => Ok(Poll::Pending(String::new())),
        are_all_there => Ok(Poll::Done(are_all_there)),
    };
    let fetch = || taken(api, sent, steps);
    let found = api
        .op
        .wait_for("the steps to show", SEARCH, fetch, classify);
    found.await.map_err(|error: Error| {
        error.and("EMR may have taken the new steps. The next apply looks for them first.")
    })
}

async fn newest(api: &Api<'_>) -> Result<Option<String>> {
    let first = page(api, None).await?.items;
    Ok(first
        .first()
        .and_then(|it| it["Id"].as_str())
        .map(Into::into))
}

/// How many of `steps`, from the start, the cluster has gained in a row since the note.
async fn taken(api: &Api<'_>, since: &Unrecorded, steps: &[Json]) -> Result<usize> {
    let mut later = pages(usize::MAX, |marker| async {
        let mut page = page(api, marker).await?;
        let is_mark = |step: &Json| step["Id"].as_str() == since.after.as_deref();
        if let Some(end) = page.items.iter().position(is_mark) {
            page.items.truncate(end);
            page.next = None;
        }
        Ok::<_, Error>(page)
    })
    .await?;
    later.reverse();
    let run_from = |start: usize| {
        let pairs = later[start..].iter().zip(steps);
        pairs
            .take_while(|(listed, sent)| is_listed_as(sent, listed))
            .count()
    };
    Ok((0..later.len()).map(run_from).max().unwrap_or(0))
}

/// How a cluster's steps compare with those of a launch.
pub enum Likeness {
    Same,
    /// They start with those, or may have.
    More,
    Other,
}

pub async fn likeness(api: &Api<'_>, launched: &[Step]) -> Result<Likeness> {
    let listed = pages(usize::MAX, |marker| page(api, marker)).await?;
    let pairs = launched.iter().zip(listed.iter().rev());
    let alike = pairs.take_while(|(step, listed)| is_listed_as(&to_api(step), listed));
    Ok(match alike.count() == launched.len() {
        true if listed.len() == launched.len() => Likeness::Same,
        false if listed.len() < MOST_LISTED => Likeness::Other,
        _ => Likeness::More,
    })
}

fn is_listed_as(sent: &Json, listed: &Json) -> bool {
    let (run, config) = (&sent["HadoopJarStep"], &listed["Config"]);
    let args = |of: &Json| of["Args"].as_array().cloned().unwrap_or_default();
    let mut properties = run["Properties"].as_array().into_iter().flatten();
    sent["Name"] == listed["Name"]
        && run["Jar"] == config["Jar"]
        && run["MainClass"].as_str().unwrap_or_default()
            == config["MainClass"].as_str().unwrap_or_default()
        && args(run) == args(config)
        && properties
            .all(|it| config["Properties"][it["Key"].as_str().unwrap_or_default()] == it["Value"])
}

/// Newest first.
async fn page(api: &Api<'_>, marker: Option<String>) -> Result<Page<Json>> {
    let (region, input) = (&api.cluster.region, json!({"ClusterId": api.cluster.id}));
    let page = api
        .client
        .page(api.op, region, "ListSteps", "Steps", &input, marker);
    Ok(page.await?)
}
