//! `provider_meta`, with which a module names itself.

use schemars::JsonSchema;

use super::codec::unpack;
use super::proto;
use crate::engine::{Call, Result};
use crate::model::{Block, Value};

/// What a module says of itself.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Meta {
    /// Products, such as `example.org/module/1.2`, to add to the `User-Agent` of its requests.
    user_agent: Option<Vec<String>>,
}

pub fn schema() -> &'static Block {
    Block::of::<Meta>()
}

/// The call, on behalf of the module that `meta` describes.
pub fn on_behalf(call: Call, meta: Option<proto::Packed>) -> Result<Call> {
    let meta = unpack(schema(), meta)?;
    let products = meta.get("user_agent").items().iter();
    let products: Vec<_> = products.filter_map(Value::as_str).collect();
    // A header holds only printable ASCII.
    let text = products
        .join(" ")
        .replace(|c| !(' '..='~').contains(&c), "_");
    Ok(call.for_module(text.trim()))
}
