//! One of the two ports: commands and answers over TCP, and states over UDP. It serves one client
//! at a time.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::time::{Duration, Instant};

use franka::wire::HeaderLayout;

/// No command is longer than this, in bytes.
const LONGEST_MESSAGE: usize = 4096;
/// How long a second client waits for the first to leave.
const HANDOVER: Duration = Duration::from_secs(1);
/// The number of the handshake command, in both protocols.
const CONNECT: u32 = 0;

/// A command without its payload. An answer repeats it.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub command: u32,
    id: u32,
}

/// What has come from the client.
pub enum Input {
    Command(Header, Vec<u8>),
    Gone,
}

struct Client {
    stream: TcpStream,
    unread: Vec<u8>,
    /// Where its states go, once it has shaken hands.
    state_address: Option<SocketAddr>,
}

pub struct Link {
    layout: HeaderLayout,
    version: u16,
    listener: TcpListener,
    pub udp: UdpSocket,
    client: Option<Client>,
    /// A second client that is waiting, and the time at which it arrived.
    newcomer: Option<(TcpStream, Instant)>,
}

impl Link {
    pub fn bind(host: IpAddr, port: u16, layout: HeaderLayout, version: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((host, port))?;
        listener.set_nonblocking(true)?;
        Ok(Self {
            layout,
            version,
            listener,
            udp: UdpSocket::bind((host, 0))?,
            client: None,
            newcomer: None,
        })
    }

    /// Gives the next input, without waiting. Handshakes are answered here, and are no input.
    pub fn poll(&mut self) -> Option<Input> {
        self.admit_newcomer();
        match self.read_message() {
            Ok(Some((header, payload))) if header.command == CONNECT => {
                self.shake_hands(header, &payload);
                None
            }
            Ok(message) => message.map(|(header, payload)| Input::Command(header, payload)),
            Err(_) => {
                self.client = None;
                Some(Input::Gone)
            }
        }
    }

    /// Makes a newcomer the client if there is none. A newcomer waits briefly, since the last
    /// client may be just leaving, and is then turned away.
    fn admit_newcomer(&mut self) {
        self.newcomer.take_if(|(_, arrived)| arrived.elapsed() > HANDOVER);
        if self.newcomer.is_none()
            && let Ok((stream, _)) = self.listener.accept()
        {
            self.newcomer = Some((stream, Instant::now()));
        }
        if self.client.is_none()
            && let Some((stream, _)) = self.newcomer.take()
        {
            let is_ready =
                stream.set_nonblocking(true).and_then(|()| stream.set_nodelay(true)).is_ok();
            self.client =
                is_ready.then_some(Client { stream, unread: Vec::new(), state_address: None });
        }
    }

    /// Gives the client's next whole message, if it has come. It fails if the client has left, or
    /// sends what is no message.
    fn read_message(&mut self) -> io::Result<Option<(Header, Vec<u8>)>> {
        let Some(Client { stream, unread, .. }) = &mut self.client else { return Ok(None) };
        loop {
            // Take a message from the buffer if all of it is there.
            if let Some((command, id, size)) = self.layout.decode_header(unread) {
                let start = self.layout.header_len();
                let end = size as usize;
                if !(start..=LONGEST_MESSAGE).contains(&end) {
                    return Err(ErrorKind::InvalidData.into());
                }
                if unread.len() >= end {
                    let payload = unread.drain(..end).skip(start).collect();
                    return Ok(Some((Header { command, id }, payload)));
                }
            }

            // Otherwise read more, without waiting.
            let mut bytes = [0; 512];
            match stream.read(&mut bytes) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(length) => unread.extend(&bytes[..length]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
                Err(error) => return Err(error),
            }
        }
    }

    /// Answers a handshake. The request is a version and a UDP port. The answer is a status, which
    /// is wider for the hand, and the twin's version.
    fn shake_hands(&mut self, header: Header, payload: &[u8]) {
        let Some(client) = &mut self.client else { return };
        let (&[version, port], _) = payload.as_chunks() else { return };

        // Only a client of the same version gets states.
        let is_compatible = u16::from_le_bytes(version) == self.version;
        let peer = client.stream.peer_addr().ok().filter(|_| is_compatible);
        client.state_address =
            peer.map(|peer| SocketAddr::new(peer.ip(), u16::from_le_bytes(port)));

        let status = u16::from(!is_compatible).to_le_bytes();
        let width = if self.layout == HeaderLayout::Robot { 1 } else { 2 };
        self.answer(header, &[&status[..width], &self.version.to_le_bytes()].concat());
    }

    /// Answers a command. A client that cannot be written to is noticed by the next
    /// [`Link::poll`].
    pub fn answer(&mut self, Header { command, id }: Header, payload: &[u8]) {
        if let Some(client) = &mut self.client {
            let mut message = self.layout.encode_header(command, id, payload.len());
            message.extend(payload);
            drop(client.stream.write_all(&message));
        }
    }

    pub fn send_state(&self, state: &[u8]) {
        if let Some(client) = &self.client
            && let Some(address) = client.state_address
        {
            drop(self.udp.send_to(state, address));
        }
    }
}
