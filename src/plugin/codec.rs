//! Value trees to and from the CLI's messages.

use super::proto;
use crate::engine;
use crate::model::{Block, Value, msgpack};

pub fn unpack(block: &Block, packed: Option<proto::Packed>) -> engine::Result<Value> {
    Ok(msgpack::decode(block, &packed.unwrap_or_default().msgpack)?)
}

pub fn pack(block: &Block, value: &Value) -> Option<proto::Packed> {
    Some(proto::Packed {
        msgpack: msgpack::encode(block, value),
    })
}
