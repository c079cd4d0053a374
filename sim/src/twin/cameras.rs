//! The scenario's cameras as raw video on TCP ports, which a rig file names as it would a real camera.

use std::io::Write;
use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use showhow_scenarios::Scenario;
use showhow_teach::SceneCameras;

use super::Shared;
use crate::Simulator;

/// The first camera's port. The others follow.
const FIRST_PORT: u16 = 1340;
const SIZE: [usize; 2] = [160, 120];
/// Pictures each second.
const RATE: u32 = 30;
/// A client that takes no picture for this long is dropped.
const PATIENCE: Duration = Duration::from_millis(200);

fn addresses(host: IpAddr) -> impl Iterator<Item = (&'static str, SocketAddr)> {
    Scenario::CAMERAS.into_iter().zip((FIRST_PORT..).map(move |port| SocketAddr::new(host, port)))
}

/// The `[[camera]]` entries of a rig file.
pub fn rig_entries(host: IpAddr) -> String {
    let [width, height] = SIZE;
    let format = format!(
        r#""-f", "rawvideo", "-pixel_format", "rgb24", "-video_size", "{width}x{height}", "-framerate", "{RATE}""#
    );
    let entry = |(name, address)| {
        format!(
            "\n[[camera]]\nname = \"{name}\"\ninput = [{format}, \"-i\", \"tcp://{address}\"]\n"
        )
    };
    addresses(host).map(entry).collect()
}

struct Camera {
    name: &'static str,
    listener: TcpListener,
    /// The newest. It takes the place of any other.
    client: Option<TcpStream>,
}

pub struct Server {
    cameras: Vec<Camera>,
    simulator: Simulator,
    shared: Arc<Shared>,
}

impl Server {
    pub fn bind(host: IpAddr, simulator: Simulator, shared: Arc<Shared>) -> std::io::Result<Self> {
        let camera = |(name, address): (_, SocketAddr)| {
            let listener = TcpListener::bind(address)?;
            listener.set_nonblocking(true).map(|()| Camera { name, listener, client: None })
        };
        Ok(Self {
            cameras: addresses(host).map(camera).collect::<Result<_, _>>()?,
            simulator,
            shared,
        })
    }

    /// It draws only what a client is watching.
    pub fn run(mut self) {
        while !self.shared.is_off() {
            let due = Instant::now() + Duration::from_secs(1) / RATE;
            for Camera { name, listener, client } in &mut self.cameras {
                if let Ok((stream, _)) = listener.accept() {
                    *client = stream.set_write_timeout(Some(PATIENCE)).is_ok().then_some(stream);
                }
                client.take_if(|stream| {
                    let scene = self.shared.machine().scene();
                    let picture = self
                        .simulator
                        .picture_of(name, &scene, SIZE)
                        .expect("every scenario has these cameras");
                    stream.write_all(picture.pixels.as_flattened()).is_err()
                });
            }
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
    }
}
