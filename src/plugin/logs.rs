//! Log lines on stderr, in the JSON that the CLI parses.

use std::io::Write;
use std::time::SystemTime;

use serde_json::{Map, Value as Json};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::model::redact;

const MODULE: &str = env!("CARGO_CRATE_NAME");
const LEVEL_VARIABLES: [&str; 3] = ["TF_LOG_PROVIDER_SPARKFLEET", "TF_LOG_PROVIDER", "TF_LOG"];
/// The CLI reads at most 64 KiB of a line.
const LONGEST_VALUE: usize = 4096;

tokio::task_local! {
    static CALL: (&'static str, String);
}

pub fn start() {
    // Only our own events: a login library's may hold credentials.
    let ours = Targets::new().with_target(MODULE, level());
    let _ = tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(ours).with(Lines),
    );
    // Rust's own panic text would be hidden from the user, and would bypass redaction.
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}

/// Tags what `work` logs with the call that it serves.
pub async fn in_call<T>(rpc: &'static str, type_name: String, work: impl Future<Output = T>) -> T {
    let logged = async {
        tracing::trace!("Call received");
        work.await
    };
    CALL.scope((rpc, type_name), logged).await
}

fn level() -> LevelFilter {
    let mut values = LEVEL_VARIABLES
        .iter()
        .filter_map(|name| std::env::var(name).ok());
    match values.find(|value| !value.is_empty()) {
        // The CLI takes any other word, such as JSON, for TRACE.
        Some(value) if value.parse::<u8>().is_ok() => LevelFilter::TRACE,
        Some(value) => value.parse().unwrap_or(LevelFilter::TRACE),
        None => LevelFilter::OFF,
    }
}

struct Lines;

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = Line::default();
        line.put("@level", &event.metadata().level().as_str().to_lowercase());
        line.put("@module", MODULE);
        // With other than six decimals, the CLI shows the line raw.
        line.put(
            "@timestamp",
            &humantime::format_rfc3339_micros(SystemTime::now()).to_string(),
        );
        let _ = CALL.try_with(|(rpc, type_name)| {
            line.put("tf_rpc", rpc);
            if !type_name.is_empty() {
                line.put("tf_resource_type", type_name);
            }
        });
        event.record(&mut line);
        // Nobody may be reading any more, which is no reason to fail.
        let _ = std::io::stderr().write_all(format!("{}\n", Json::Object(line.0)).as_bytes());
    }
}

#[derive(Default)]
struct Line(Map<String, Json>);

impl Line {
    fn put(&mut self, key: &str, value: &str) {
        self.0.insert(
            key.to_owned(),
            value[..value.floor_char_boundary(LONGEST_VALUE)].into(),
        );
    }
}

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn std::fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.put(
            if field.name() == "message" {
                "@message"
            } else {
                field.name()
            },
            &redact(value),
        );
    }
}
