//! Local web pages, and the small server behind them.

mod rate;
mod record;

use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
pub use rate::Rating;
pub use record::Recorder;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use showhow_base::{Monitor, durable};
use tiny_http::{Header, Method, Request, Response, Server};

const MAX_REQUEST_BYTES: usize = 2 << 20;
/// The port and the path of a folder's page.
const ADDRESS: &str = ".address.json";
const STYLE: &str = include_str!("shared.css");
const SCRIPT: &str = include_str!("shared.js");

/// One page, whose script posts questions as JSON to the page's own address.
pub trait App: Send + 'static {
    /// Its title.
    const TITLE: &str;
    /// Its HTML, within the body.
    const BODY: &str;
    /// What it may ask.
    type Question: DeserializeOwned;

    /// An error's message is shown on the page.
    fn answer(&mut self, question: Self::Question) -> Result<Value>;
}

/// A page that is ready for visitors.
pub struct Site {
    server: Server,
    /// A random part of the address, so that no other site in the browser can post to it.
    path: String,
    /// Where a browser finds it.
    pub url: String,
}

impl Site {
    /// Listens at `address`. Port 0 takes a free one.
    pub fn bind(address: SocketAddr) -> Result<Self> {
        let listener = TcpListener::bind(address)
            .with_context(|| format!("{address}: cannot listen here; choose another --port"))?;
        let path = format!("/{:016x}", RandomState::new().hash_one(0));
        let url = format!("http://{}{path}", listener.local_addr()?);
        Ok(Self {
            server: Server::from_listener(listener, None).map_err(|cause| anyhow!(cause))?,
            path,
            url,
        })
    }

    /// The same, at the address that the page for `folder` had before, so that its link outlasts a restart.
    pub fn bind_again(address: SocketAddr, folder: &Path) -> Result<Self> {
        let file = folder.join(ADDRESS);
        let earlier: Option<(u16, String)> =
            file.exists().then(|| durable::read_json(&file)).transpose()?;
        let port = earlier.as_ref().map(|it| it.0).filter(|_| address.port() == 0);
        let same = port.and_then(|port| Self::bind(SocketAddr::new(address.ip(), port)).ok());
        let mut site = same.map_or_else(|| Self::bind(address), Ok)?;
        let address = site.server.server_addr().to_ip().context("the page has no address")?;
        site.path = earlier.map_or(site.path, |it| it.1);
        site.url = format!("http://{address}{}", site.path);
        durable::write_json(&file, &(address.port(), &site.path))?;
        Ok(site)
    }

    /// Serves `app` until the monitor interrupts.
    pub fn serve<A: App>(self, app: A, monitor: &dyn Monitor) -> Result<()> {
        let app = Arc::new(Mutex::new(app));
        while !monitor.interrupted() {
            let Some(request) = self.server.recv_timeout(Duration::from_millis(100))? else {
                continue;
            };
            let (app, is_ours) = (app.clone(), request.url() == self.path);
            // A visitor who stalls holds only their own thread.
            std::thread::spawn(move || respond(request, is_ours, &app));
        }
        // An answer that is being saved is finished first.
        drop(app.lock());
        Ok(())
    }
}

fn respond<A: App>(mut request: Request, is_ours: bool, app: &Mutex<A>) {
    let (status, kind, body) = match request.method() {
        _ if !is_ours => (404, "text/plain", "Open the whole address that showhow printed.".into()),
        Method::Post => match ask(&mut request, app) {
            Ok(answer) => (200, "application/json", answer.to_string()),
            Err(error) => {
                (400, "application/json", json!({"error": format!("{error:#}")}).to_string())
            }
        },
        _ => {
            let head = r#"<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">"#;
            let (title, body) = (A::TITLE, A::BODY);
            (
                200,
                "text/html",
                format!(
                    "{head}<title>{title}</title><style>{STYLE}</style><script>{SCRIPT}</script><h1>{title}</h1>{body}"
                ),
            )
        }
    };
    let kind = Header::from_bytes("Content-Type", format!("{kind}; charset=utf-8"))
        .expect("a valid header");
    drop(request.respond(Response::from_string(body).with_status_code(status).with_header(kind)));
}

fn ask<A: App>(request: &mut Request, app: &Mutex<A>) -> Result<Value> {
    let length = request.body_length().context("a request must state its length")?;
    ensure!(
        length <= MAX_REQUEST_BYTES,
        "the request is past the limit of {} MiB",
        MAX_REQUEST_BYTES >> 20
    );
    let mut body = Vec::new();
    request.as_reader().take(length as u64).read_to_end(&mut body)?;
    let question = serde_json::from_slice(&body)?;
    app.lock().unwrap_or_else(PoisonError::into_inner).answer(question)
}
