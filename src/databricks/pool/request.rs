//! The requests that create and edit a pool.

use serde_json::Value as Json;

use super::api;
use super::spec::Pool;
use crate::databricks::CLOUD_BLOCKS;
use crate::databricks::client::WriteApi;
use crate::databricks::unserved::{self, Guesses};
use crate::engine::Result;
use crate::model::json::{Case, api_name, to_api, unknown_members};
use crate::model::{Block, Cost};

const REPLY_ONLY: [&str; 4] = ["default_tags", "state", "stats", "status"];

/// A reply's settings, and the pool's id.
pub fn settings_in(reply: &Json) -> Json {
    unserved::settings_in(reply, &REPLY_ONLY)
}

pub fn body(pool: &Pool) -> Result<Json> {
    let mut body = to_api(pool, Case::Snake)?;
    for (index, image) in pool.preloaded_docker_image.iter().enumerate() {
        image.send_password(&mut body["preloaded_docker_images"][index]);
    }
    Ok(body)
}

/// The members that an edit can change.
fn editable<'a>() -> impl Iterator<Item = &'a str> {
    let fields = Block::of::<Pool>().fields.iter();
    let in_place = fields.filter(|field| field.rule.cost == Some(Cost::InPlace));
    in_place.filter_map(|field| api_name(field, Case::Snake))
}

/// An edit resets what it leaves out, so it repeats what `current` has and no config can say.
pub async fn edit(api: &WriteApi<'_>, pool: &Pool, current: &Json) -> Result<()> {
    let (wanted, held) = (body(pool)?, settings_in(current));
    let mut guesses = Guesses::among::<Pool>(&held);
    let unknown = unknown_members::<Pool>(&held, Case::Snake);
    let has_unknown = |block: &&str| unknown.iter().any(|path| path.starts_with(block));
    guesses.0.extend(
        CLOUD_BLOCKS
            .into_iter()
            .filter(has_unknown)
            .map(String::from),
    );

    let repeated = ["instance_pool_id", "node_type_id"]
        .into_iter()
        .chain(guesses.0.iter().map(String::as_str))
        .map(|name| (name, &held[name]));
    let mut body: Json = repeated
        .chain(editable().map(|name| (name, &wanted[name])))
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name, value.clone()))
        .collect();
    loop {
        match api::edit(api, &body).await {
            Err(error) if guesses.withdraw(api, &error, &mut body) => {}
            edited => return Ok(edited?),
        }
    }
}
