use reqwest::blocking::{Client, Response};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::*;

/// A cloud whose one write adds one.
#[derive(Default, Serialize, Deserialize)]
struct Counter(u32);

impl Cloud for Counter {
    const NAME: &'static str = "counter";

    fn claims(request: &Request) -> bool {
        request.path == "/add"
    }

    fn operation(_: &Request) -> String {
        "add".into()
    }

    fn is_write(_: &Request) -> bool {
        true
    }

    fn handle(&mut self, _: &Request, _: &Context) -> Reply {
        self.0 += 1;
        Reply::ok(json!({"count": self.0}))
    }

    fn refuse(_: &Request, refusal: Refusal) -> Reply {
        Reply::json(400, json!(format!("{refusal:?}")))
    }

    fn provider_settings(_: &str) -> String {
        "counter {}".into()
    }
}

fn start(options: Options) -> anyhow::Result<Sandbox> {
    Sandbox::start_with(options, vec![register::<Counter>()])
}

fn add(sandbox: &Sandbox) -> reqwest::Result<Response> {
    let client = Client::builder().no_proxy().build().unwrap();
    client.post(sandbox.url() + "/add").send()
}

fn count(sandbox: &Sandbox) -> u32 {
    sandbox.with(|counter: &mut Counter, _| counter.0)
}

#[test]
fn a_fault_strikes_only_the_requests_that_it_picks() {
    let sandbox = start(Options::default()).unwrap();
    sandbox.inject(When::operation("other"), Fault::Unavailable);
    sandbox.inject(When::operation("add").nth(2).times(2), Fault::Unavailable);
    sandbox.inject(When::any().every(5), Fault::Throttled { retry_after: 7 });

    let replies: Vec<_> = (0..6).map(|_| add(&sandbox).unwrap()).collect();

    let statuses: Vec<_> = sandbox.requests().iter().flat_map(|e| e.status).collect();
    assert_eq!(statuses, [200, 400, 400, 200, 400, 200]);
    assert_eq!(replies[4].headers()["retry-after"], "7");
    assert_eq!(count(&sandbox), 3);
}

#[test]
fn damaged_replies_come_after_the_work() {
    let sandbox = start(Options::default()).unwrap();

    sandbox.inject(When::any(), Fault::LostReply);
    assert!(add(&sandbox).is_err());
    sandbox.inject(When::any(), Fault::TruncatedReply);
    assert!(add(&sandbox).unwrap().text().is_err());
    sandbox.inject(When::any(), Fault::NotJson);
    assert!(add(&sandbox).unwrap().text().unwrap().starts_with("<html>"));
    sandbox.inject(When::any(), Fault::UnavailableAfterWork);
    assert_eq!(add(&sandbox).unwrap().text().unwrap(), "\"Unavailable\"");

    assert_eq!(count(&sandbox), 4);
}

#[test]
fn a_gate_holds_a_request_on_either_side_of_the_work() {
    for (moment, count_while_held) in [(Moment::BeforeWork, 0), (Moment::AfterWork, 1)] {
        let sandbox = start(Options::default()).unwrap();
        let gate = sandbox.hold(When::write(), moment);
        std::thread::scope(|scope| {
            let client = scope.spawn(|| add(&sandbox).unwrap().status());
            gate.wait_for_request();
            assert_eq!(count(&sandbox), count_while_held);
            assert_eq!(sandbox.requests()[0].status, None);
            gate.release();
            assert_eq!(client.join().unwrap(), 200);
        });
    }
}

#[test]
fn a_state_file_outlives_the_sandbox_and_a_foreign_file_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state.json");
    let options = Options {
        state_file: Some(path.clone()),
        ..Options::default()
    };
    add(&start(options.clone()).unwrap()).unwrap();
    assert_eq!(count(&start(options.clone()).unwrap()), 1);

    std::fs::write(&path, r#"{"version": 4}"#).unwrap();
    let error = start(options).err().unwrap();
    assert!(format!("{error:#}").contains("which the sandbox did not write"));
    assert_eq!(std::fs::read_to_string(path).unwrap(), r#"{"version": 4}"#);
}
