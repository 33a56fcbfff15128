//! HTTP for every cloud: retries, rate limits, paging, shared reads and cached logins.

mod http;
mod message;
mod pacer;
mod paging;
mod retry;
mod shared;
mod token_cache;
pub mod token_service;

pub use http::{BodyError, Http, Options, Proxies, RateLimit, bounded_body};
pub use message::{Repeat, Reply, Request, base_url, with_segments};
pub use paging::{Page, pages};
pub use retry::{ApiProtocol, ReplyClass};
pub use shared::SharedRead;
pub use token_cache::{Issued, TokenCache};
