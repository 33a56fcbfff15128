//! HTTP for every cloud: retries, rate limits, paging and shared reads.

mod http;
mod message;
mod paging;
mod retry;
mod shared;

pub use http::{BodyError, Http, Options, bounded_body};
pub use message::{Repeat, Reply, Request, base_url, with_segments};
pub use paging::{Page, pages};
pub use retry::{Dialect, Verdict};
pub use shared::SharedRead;
