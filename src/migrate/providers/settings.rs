//! Copies an official provider block's arguments into our block for that cloud.
//!
//! Our settings have the official names, so the schema says what is copied.

use hcl_edit::structure::Structure;

use crate::migrate::config::{Declaration, Placed, Spot, item_name, span};
use crate::migrate::edits::{Lines, aligned, block};
use crate::migrate::served::settings_of;
use crate::model::Block;

pub const META_ARGUMENTS: [&str; 2] = ["alias", "version"];

const BY_HAND: &str = "Write our block for it by hand, with the same alias, and run this again.";

#[derive(Default)]
pub struct Copied {
    /// The cloud's whole block.
    pub lines: Lines,
    /// The arguments that are left out, each with the reason.
    pub notes: Vec<(Spot, String)>,
}

/// The argument that cannot be copied or left out, and what to do.
pub type Refusal = (Spot, String);

/// Without an official block, the settings come from the environment.
pub fn copy(cloud: &str, official: Option<&Declaration>) -> Result<Copied, Refusal> {
    let mut copied = Copied::default();
    let mut items = Vec::new();
    if let (Some(official), Some(schema)) = (official, settings_of(cloud)) {
        require_a_workspace(official)?;
        let settings = official.items();
        for (within, item) in settings.filter(|(_, it)| !META_ARGUMENTS.contains(&item_name(it))) {
            items.extend(copied.item(schema, within, item)?);
        }
    }
    copied.lines = block(cloud, aligned(items));
    Ok(copied)
}

impl Copied {
    fn item(
        &mut self,
        schema: &Block,
        within: Placed,
        item: &'static Structure,
    ) -> Result<Option<Lines>, Refusal> {
        let (name, spot) = (item_name(item), within.file.at(span(item).start));
        let Some(field) = schema.field(name) else {
            if name.ends_with("_custom_endpoint") || is_list_of_endpoints(schema) {
                return Ok(None);
            }
            // It may decide who logs in, or where.
            let text = format!("Our provider has no setting {name}. {BY_HAND}");
            return Err((spot, text));
        };
        if let Some(reason) = field.rule.no_effect {
            if !is_list_of_endpoints(schema) && !name.ends_with("_custom_endpoint") {
                let text = format!("{name} is not copied. {reason}");
                self.notes.push((spot, text));
            }
            return Ok(None);
        }
        let (Some(nested), Structure::Block(inner)) = (field.nested(), item) else {
            return Ok(Some(within.lines_of(item)));
        };
        let (outer, mut kept) = (within.inner(inner), Vec::new());
        let body = outer.content();
        for item in body.items() {
            kept.extend(self.item(&nested.block, body, item)?);
        }
        if kept.is_empty() && body.items().next().is_some() {
            return Ok(None);
        }
        if outer.kind() != "dynamic" {
            return Ok(Some(block(name, aligned(kept))));
        }
        let repetition = outer.items().filter(|item| item.is_attribute());
        let mut items: Vec<_> = repetition.map(|item| outer.lines_of(item)).collect();
        items.push(block("content", aligned(kept)));
        Ok(Some(block(&format!("dynamic \"{name}\""), aligned(items))))
    }
}

/// The official `endpoints` block has an argument for each of some hundreds of services.
fn is_list_of_endpoints(schema: &Block) -> bool {
    let endpoints = settings_of("aws").and_then(|aws| aws.field("endpoints")?.nested());
    endpoints.is_some_and(|nested| std::ptr::eq(&nested.block, schema))
}

fn require_a_workspace(official: &Declaration) -> Result<(), Refusal> {
    let (spot, host) = (official.primary().spot(), official.attribute("host"));
    let name = host
        .and_then(|host| host.value.as_str())
        .unwrap_or_default();
    let name = name.rsplit("://").next().unwrap_or_default().to_lowercase();
    let cause = if name.starts_with("accounts.") || name.starts_with("accounts-dod.") {
        "This provider is for a Databricks account, and ours needs a workspace's host."
    } else if host.is_none() && official.attribute("azure_workspace_resource_id").is_some() {
        "Our provider needs host beside azure_workspace_resource_id."
    } else {
        return Ok(());
    };
    Err((spot, format!("{cause} {BY_HAND}")))
}
