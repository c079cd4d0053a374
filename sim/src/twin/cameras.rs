//! The scenario's cameras as raw video on TCP ports, which a rig file names as it would a real
//! camera.

use std::io::Write;
use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use showhow_scenarios::Scenario;
use showhow_teach::SceneCameras;

use super::shared::SharedMachine;
use crate::backend::Simulator;

/// The first camera's port. The others follow.
const FIRST_PORT: u16 = 1340;
/// The width and height of a picture, in pixels.
const SIZE: [usize; 2] = [160, 120];
/// The number of pictures each second.
const RATE: u32 = 30;
/// A client that takes no picture for this long is dropped.
const PATIENCE: Duration = Duration::from_millis(200);

/// Gives each camera's name and address.
fn addresses(host: IpAddr) -> impl Iterator<Item = (&'static str, SocketAddr)> {
    Scenario::CAMERAS.into_iter().zip((FIRST_PORT..).map(move |port| SocketAddr::new(host, port)))
}

/// Gives the `[[camera]]` entries of a rig file.
pub fn rig_entries(host: IpAddr) -> String {
    let [width, height] = SIZE;
    let format = r#""-f", "rawvideo", "-pixel_format", "rgb24""#;
    let size_and_rate = format!(r#""-video_size", "{width}x{height}", "-framerate", "{RATE}""#);

    let mut entries = String::new();
    for (name, address) in addresses(host) {
        let input = format!(r#"[{format}, {size_and_rate}, "-i", "tcp://{address}"]"#);
        entries += &format!("\n[[camera]]\nname = \"{name}\"\ninput = {input}\n");
    }
    entries
}

/// The port of one camera.
struct CameraPort {
    name: &'static str,
    listener: TcpListener,
    /// The newest client, which takes the place of any other.
    client: Option<TcpStream>,
}

impl CameraPort {
    fn accept_client(&mut self) {
        if let Ok((stream, _)) = self.listener.accept() {
            let is_ready = stream.set_write_timeout(Some(PATIENCE)).is_ok();
            self.client = is_ready.then_some(stream);
        }
    }

    /// Draws and sends a picture if a client is watching, and drops a client that does not take it.
    fn send_picture(&mut self, simulator: &Simulator, shared: &SharedMachine) {
        let Some(stream) = &mut self.client else { return };
        let scene = shared.machine().scene();
        let picture = simulator
            .picture_of(self.name, &scene, SIZE)
            .expect("every scenario has these cameras");
        if stream.write_all(picture.pixels.as_flattened()).is_err() {
            self.client = None;
        }
    }
}

/// Serves every camera's port.
pub struct CameraServer {
    ports: Vec<CameraPort>,
    simulator: Simulator,
    shared: Arc<SharedMachine>,
}

impl CameraServer {
    pub fn bind(
        host: IpAddr,
        simulator: Simulator,
        shared: Arc<SharedMachine>,
    ) -> std::io::Result<Self> {
        let mut ports = Vec::new();
        for (name, address) in addresses(host) {
            let listener = TcpListener::bind(address)?;
            listener.set_nonblocking(true)?;
            ports.push(CameraPort { name, listener, client: None });
        }
        Ok(Self { ports, simulator, shared })
    }

    /// Sends pictures until the twin is switched off.
    pub fn run(mut self) {
        while !self.shared.is_off() {
            let due = Instant::now() + Duration::from_secs(1) / RATE;
            for port in &mut self.ports {
                port.accept_client();
                port.send_picture(&self.simulator, &self.shared);
            }
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
    }
}
