//! The HTTP server: takes each request to its cloud, by way of any fault.

use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::response::Response;
use futures_util::{StreamExt, stream};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::fault::Effect;
use super::world::{Arrival, Shared, World};
use super::{Fault, Moment, Refusal, Reply, Request};

const MAX_BODY_BYTES: usize = 4 << 20;
const GATEWAY_PAGE: &str = "<html><body><h1>The service is being upgraded</h1></body></html>";

pub(super) struct Server {
    stop: CancellationToken,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start(listener: std::net::TcpListener, shared: Arc<Shared>) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        listener.set_nonblocking(true)?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let router = Router::new().fallback(serve).with_state(shared);
        runtime.spawn(axum::serve(listener, router).into_future());

        let stop = CancellationToken::new();
        let stopped = stop.clone().cancelled_owned();
        let thread = std::thread::Builder::new()
            .name("sandbox".into())
            .spawn(move || runtime.block_on(stopped))?;
        Ok(Self {
            stop,
            thread: Some(thread),
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.cancel();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// What goes back over the connection.
enum Delivery {
    Whole(Reply),
    Half(Reply),
    Nothing,
}

async fn serve(State(shared): State<Arc<Shared>>, request: axum::extract::Request) -> Response {
    let delivery = match read(request).await {
        // A task of its own, because a real service carries on when its client hangs up.
        Some(request) => tokio::spawn(answer(shared, request))
            .await
            .unwrap_or_else(|_| plain(500, "The sandbox failed on this request.")),
        None => plain(413, "The request's body is incomplete or over 4 MiB."),
    };
    delivery.into_response()
}

fn plain(status: u16, message: &str) -> Delivery {
    Delivery::Whole(Reply::text(status, "text/plain", message))
}

async fn read(request: axum::extract::Request) -> Option<Request> {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, MAX_BODY_BYTES).await.ok()?;
    Some(Request {
        method: head.method.to_string(),
        path: head.uri.path().into(),
        query: head.uri.query().unwrap_or_default().into(),
        headers: head.headers,
        json: serde_json::from_slice(&body).unwrap_or_default(),
        body: body.into(),
    })
}

async fn answer(shared: Arc<Shared>, request: Request) -> Delivery {
    let Some(arrival) = shared.lock().admit(request) else {
        return plain(404, "None of the sandbox's APIs has this route.");
    };
    let latency = shared.lock().options.latency;
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    if let Some(effect) = &arrival.effect {
        effect.pause(Moment::BeforeWork).await;
    }
    let delivery = carry_out(&mut shared.lock(), &arrival);
    if let Some(effect) = &arrival.effect {
        effect.pause(Moment::AfterWork).await;
    }
    shared.lock().finish(arrival, delivery.status());
    delivery
}

fn carry_out(world: &mut World, arrival: &Arrival) -> Delivery {
    let Some(Effect::Fault(fault)) = &arrival.effect else {
        return Delivery::Whole(world.work(arrival));
    };
    let refuse = |world: &World, refusal| {
        world.clouds[arrival.cloud].refuse(&arrival.exchange.request, refusal)
    };
    let reply = match fault {
        Fault::Reply(reply) => reply.clone(),
        Fault::Answer(answer) => answer(&arrival.exchange.request),
        Fault::Throttled { retry_after } => {
            refuse(world, Refusal::Throttled).with_header("retry-after", retry_after)
        }
        Fault::Unavailable => refuse(world, Refusal::Unavailable),
        Fault::ExpiredToken => refuse(world, Refusal::ExpiredToken),
        Fault::Stall(..) => world.work(arrival),
        Fault::UnavailableAfterWork => {
            world.work(arrival);
            refuse(world, Refusal::Unavailable)
        }
        Fault::NotJson => {
            world.work(arrival);
            Reply::text(200, "text/html", GATEWAY_PAGE)
        }
        Fault::TruncatedReply => return Delivery::Half(world.work(arrival)),
        Fault::LostReply => {
            world.work(arrival);
            return Delivery::Nothing;
        }
    };
    Delivery::Whole(reply)
}

impl Delivery {
    fn status(&self) -> Option<u16> {
        match self {
            Self::Whole(reply) | Self::Half(reply) => Some(reply.status),
            Self::Nothing => None,
        }
    }

    fn into_response(self) -> Response {
        match self {
            Self::Whole(reply) => respond(reply, Body::from),
            Self::Half(reply) => respond(reply, first_half),
            // A body that fails at once closes the connection before the head is flushed.
            Self::Nothing => Response::new(Body::from_stream(stream::iter([hang_up()]))),
        }
    }
}

fn respond(reply: Reply, body: impl FnOnce(String) -> Body) -> Response {
    let mut response = Response::builder().status(reply.status);
    for (name, value) in &reply.headers {
        response = response.header(name, value);
    }
    response
        .body(body(reply.body))
        .unwrap_or_else(|error| plain(500, &error.to_string()).into_response())
}

fn first_half(body: String) -> Body {
    let half = Bytes::copy_from_slice(&body.as_bytes()[..body.len() / 2]);
    let after_flush = async {
        tokio::time::sleep(Duration::from_millis(1)).await;
        hang_up()
    };
    Body::from_stream(stream::iter([Ok(half)]).chain(stream::once(after_flush)))
}

fn hang_up() -> io::Result<Bytes> {
    Err(io::ErrorKind::ConnectionAborted.into())
}
