//! The small server behind the pages.

use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use showhow_base::{Monitor, durable};
use tiny_http::{Header, Method, Request, Response, Server};

const MAX_REQUEST_BYTES: usize = 2 << 20;
/// The file that keeps the port and the path of a folder's page.
const ADDRESS: &str = ".address.json";
const STYLE: &str = include_str!("shared.css");
const SCRIPT: &str = include_str!("shared.js");

/// One page, whose script posts questions as JSON to the page's own address.
pub trait App: Send + 'static {
    /// The page's title.
    const TITLE: &str;
    /// The page's HTML, within the body.
    const BODY: &str;
    /// What the page may ask.
    type Question: DeserializeOwned;

    /// Answers a question. An error's message is shown on the page.
    fn answer(&mut self, question: Self::Question) -> Result<Value>;
}

/// A page that is ready for visitors.
pub struct Site {
    server: Server,
    /// A random part of the address, so that no other site in the browser can post to it.
    path: String,
    /// The address at which a browser finds the page.
    pub url: String,
}

impl Site {
    /// Listens at `address`. Port 0 takes a free one.
    pub fn bind(address: SocketAddr) -> Result<Self> {
        let listener = TcpListener::bind(address)
            .with_context(|| format!("{address}: cannot listen here; choose another --port"))?;
        let path = format!("/{:016x}", RandomState::new().hash_one(0));
        let url = format!("http://{}{path}", listener.local_addr()?);
        let server = Server::from_listener(listener, None).map_err(|cause| anyhow!(cause))?;
        Ok(Self { server, path, url })
    }

    /// Listens at the address that the page for `folder` had before, so that its link outlasts a
    /// restart.
    pub fn bind_again(address: SocketAddr, folder: &Path) -> Result<Self> {
        let file = folder.join(ADDRESS);
        let earlier: Option<(u16, String)> =
            if file.exists() { Some(durable::read_json(&file)?) } else { None };

        // Take the earlier port, unless another is asked for or it is in use.
        let mut site = if let Some((port, _)) = earlier
            && address.port() == 0
            && let Ok(site) = Self::bind(SocketAddr::new(address.ip(), port))
        {
            site
        } else {
            Self::bind(address)?
        };

        // Take the earlier path, and keep the address for the next start.
        let address = site.server.server_addr().to_ip().context("the page has no address")?;
        if let Some((_, path)) = earlier {
            site.path = path;
        }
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
            let app = app.clone();
            let is_ours = request.url() == self.path;
            // A visitor who stalls holds only their own thread.
            std::thread::spawn(move || respond(request, is_ours, &app));
        }
        // An answer that is being saved is finished first.
        drop(app.lock());
        Ok(())
    }
}

fn respond<A: App>(mut request: Request, is_ours: bool, app: &Mutex<A>) {
    let (status, kind, body) = if !is_ours {
        (404, "text/plain", "Open the whole address that showhow printed.".into())
    } else if *request.method() == Method::Post {
        match ask(&mut request, app) {
            Ok(answer) => (200, "application/json", answer.to_string()),
            Err(error) => {
                (400, "application/json", json!({"error": format!("{error:#}")}).to_string())
            }
        }
    } else {
        (200, "text/html", page::<A>())
    };
    let kind = Header::from_bytes("Content-Type", format!("{kind}; charset=utf-8"))
        .expect("a valid header");
    let response = Response::from_string(body).with_status_code(status).with_header(kind);
    // A visitor who has left needs no answer.
    drop(request.respond(response));
}

fn page<A: App>() -> String {
    let head = concat!(
        r#"<!doctype html><html lang="en"><meta charset="utf-8">"#,
        r#"<meta name="viewport" content="width=device-width, initial-scale=1">"#,
    );
    format!(
        "{head}<title>{title}</title><style>{STYLE}</style><script>{SCRIPT}</script>\
         <h1>{title}</h1>{body}",
        title = A::TITLE,
        body = A::BODY
    )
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
