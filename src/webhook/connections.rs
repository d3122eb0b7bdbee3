//! Bounds the open connections. When there is no room, the one that has gone longest without an answer is closed, so
//! that idle and slow clients cannot keep a new one out.

use std::collections::BTreeMap;
use std::future::{Ready, ready};
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use axum_server::accept::Accept;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::oneshot;

use super::cache::lock;

/// Half of the usual limit on open files. The clouds' clients need some too.
const MAX_CONNECTIONS: usize = 512;

#[derive(Clone, Default)]
pub struct Connections(Arc<Mutex<Queue>>);

#[derive(Default)]
struct Queue {
    /// By turn, the stalest first. Dropping a sender closes its connection.
    open: BTreeMap<u64, oneshot::Sender<()>>,
    last_turn: u64,
}

pub struct Connection {
    stream: TcpStream,
    all: Connections,
    turn: u64,
    /// `None` once it has been pushed out.
    pushed_out: Option<oneshot::Receiver<()>>,
}

impl Queue {
    fn join(&mut self, closer: oneshot::Sender<()>) -> u64 {
        if self.open.len() >= MAX_CONNECTIONS {
            self.open.pop_first();
        }
        self.last_turn += 1;
        self.open.insert(self.last_turn, closer);
        self.last_turn
    }
}

impl<S> Accept<TcpStream, S> for Connections {
    type Stream = Connection;
    type Service = S;
    type Future = Ready<io::Result<(Connection, S)>>;

    fn accept(&self, stream: TcpStream, service: S) -> Self::Future {
        let (closer, pushed_out) = oneshot::channel();
        let turn = lock(&self.0).join(closer);
        let connection = Connection { stream, all: self.clone(), turn, pushed_out: Some(pushed_out) };
        ready(connection.stream.set_nodelay(true).map(|()| (connection, service)))
    }
}

impl Connection {
    /// It also has the task woken when the connection is pushed out.
    fn stream(&mut self, context: &mut Context) -> io::Result<Pin<&mut TcpStream>> {
        self.pushed_out.take_if(|signal| Pin::new(signal).poll(context).is_ready());
        match self.pushed_out {
            Some(_) => Ok(Pin::new(&mut self.stream)),
            None => Err(io::ErrorKind::ConnectionAborted.into()),
        }
    }

    fn go_to_the_back(&mut self) {
        let mut queue = lock(&self.all.0);
        if let Some(closer) = queue.open.remove(&self.turn) {
            self.turn = queue.join(closer);
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        lock(&self.all.0).open.remove(&self.turn);
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        self.stream(context)?.poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = self.stream(context)?.poll_write(context, bytes);
        if written.is_ready() {
            self.go_to_the_back();
        }
        written
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
