//! Requests that go on while a test does something else.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use shiponce_tests::{PATIENCE, Server, client};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    task::JoinHandle,
    time::{sleep, timeout},
};

/// Two visitors, who ask for the front page again and again.
pub struct Visitors {
    done: Arc<AtomicBool>,
    tasks: [JoinHandle<Vec<String>>; 2],
}

impl Visitors {
    pub fn start(url: &str) -> Self {
        let done = Arc::new(AtomicBool::new(false));
        let visit = |(url, done): (String, Arc<AtomicBool>)| async move {
            let (client, mut pages) = (client(), Vec::new());
            loop {
                let is_last = done.load(Relaxed);
                let response = client.get(&url).send().await.unwrap();
                let (status, page) = (response.status(), response.text().await.unwrap());
                assert_eq!(status, 200, "after {:?}: {page}", pages.last());
                pages.push(page);
                if is_last {
                    return pages;
                }
                sleep(Duration::from_millis(10)).await;
            }
        };
        let tasks = [(); 2].map(|()| tokio::spawn(visit((url.into(), done.clone()))));
        Self { done, tasks }
    }

    /// Asserts that no request failed, and that each visitor saw these pages in this order.
    pub async fn saw(self, expected: &[impl AsRef<str>]) {
        self.done.store(true, Relaxed);
        for task in self.tasks {
            let mut pages = task.await.unwrap();
            pages.dedup();
            // A starved visitor may miss a version, but sees none out of turn.
            let mut expected = expected.iter().map(AsRef::as_ref);
            assert!(pages.iter().all(|page| expected.any(|next| next == page)), "{pages:?}");
            assert_eq!(expected.next(), None, "{pages:?}");
        }
    }
}

/// One connection, whose bytes the test writes itself.
pub struct Line(TcpStream, String);

impl Line {
    pub async fn open(server: &Server, request: &str, headers: &str) -> Self {
        let mut line =
            Self(TcpStream::connect(server.port.address()).await.unwrap(), String::new());
        line.say(&format!("{request} HTTP/1.1\r\nhost: app.localhost\r\n{headers}\r\n\r\n")).await;
        line
    }

    /// A request whose answer begins at once, and ends only after [`Self::say`] sends a line break.
    pub async fn slow(server: &Server, version: &str) -> Self {
        let mut line = Self::open(server, "POST /slow", "content-length: 2").await;
        line.say(".").await;
        line.hears(&format!("begun by {version}")).await;
        line
    }

    pub async fn say(&mut self, text: &str) {
        self.0.write_all(text.as_bytes()).await.unwrap();
    }

    pub async fn hears(&mut self, text: &str) {
        while !self.1.contains(text) {
            let mut bytes = Vec::new();
            let read = timeout(PATIENCE, self.0.read_buf(&mut bytes)).await;
            assert!(matches!(read, Ok(Ok(1..))), "no {text:?} in {:?}", self.1);
            self.1 += &String::from_utf8_lossy(&bytes);
        }
    }
}
