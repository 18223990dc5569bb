use std::{convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use async_trait::async_trait;
use axum::{
    Router,
    body::Body,
    extract::{ConnectInfo, Request},
    response::Response,
};
use futures_util::{SinkExt, StreamExt, stream};
use shiponce_hosting::{Connect, Hosting, Lease, Site};
use shiponce_protocol::Result;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    sync::mpsc,
};
use tokio_tungstenite::tungstenite::Message;

use crate::fixture::{Reply, open};

struct App {
    address: SocketAddr,
    leases: Arc<()>,
}

#[async_trait]
impl Connect for App {
    async fn connect(&self) -> Result<Lease> {
        Ok(Lease { address: self.address, guard: Box::new(self.leases.clone()) })
    }
}

/// A proxy on a port of its own, before an app that the test runs on the returned listener.
struct Front {
    address: SocketAddr,
    app: Arc<App>,
    site: Site,
    client: reqwest::Client,
}

impl Front {
    async fn start() -> (Self, TcpListener) {
        let bind = || TcpListener::bind("127.0.0.1:0");
        let (front, back) = (bind().await.unwrap(), bind().await.unwrap());
        let app = Arc::new(App { address: back.local_addr().unwrap(), leases: Arc::default() });
        let site = Site::Proxy { upstream: app.clone(), preview: false };
        let (hosting, served, address) =
            (Hosting::new(), site.clone(), front.local_addr().unwrap());
        let router = Router::new().fallback(async move |ConnectInfo(peer), request: Request| {
            hosting.serve(&served, request, peer).await
        });
        let service = router.into_make_service_with_connect_info::<SocketAddr>();
        tokio::spawn(axum::serve(front, service).into_future());
        #[allow(deprecated, reason = "ring is the provider that the product uses")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(60));
        (Self { address, app, site, client: client.build().unwrap() }, back)
    }

    /// The app sends each request's headers and body straight back.
    async fn before_an_echo() -> Self {
        let (front, listener) = Self::start().await;
        let echo = Router::new().fallback(async |request: Request| {
            let (head, body) = request.into_parts();
            let mut response = Response::builder().status(201);
            for (name, value) in &head.headers {
                response = response.header(format!("got-{name}"), value);
            }
            let response = response.header("got", format!("{} {}", head.method, head.uri));
            response.header("set-cookie", "a=1").header("set-cookie", "b=2").body(body).unwrap()
        });
        tokio::spawn(axum::serve(listener, echo).into_future());
        front
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    fn leases(&self) -> usize {
        Arc::strong_count(&self.app.leases) - 1
    }

    async fn until_released(&self) {
        let released = async {
            while self.leases() > 0 {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(60), released).await.expect("a lease is kept");
    }
}

async fn read_head(connection: &mut BufReader<TcpStream>) -> String {
    let mut head = String::new();
    while connection.read_line(&mut head).await.unwrap() > 2 {}
    head
}

#[tokio::test]
async fn app_gets_the_request_as_sent_and_learns_who_sent_it() {
    let front = Front::before_an_echo().await;
    let request = front.client.put(front.url("/.a//b%2F?c=%20")).body("hello");
    let request = request.header("host", "shop.example").header("authorization", "Bearer t");
    let request =
        request.header("x-forwarded-for", "192.0.2.1").header("x-forwarded-proto", "https");
    let reply = request.header("connection", "x-hop").header("x-hop", "1").send().await.unwrap();
    for (name, expected) in [
        ("got", "PUT /.a//b%2F?c=%20"),
        ("got-host", "shop.example"),
        ("got-authorization", "Bearer t"),
        ("got-content-length", "5"),
        ("got-x-forwarded-host", "shop.example"),
        ("got-x-forwarded-proto", "https"),
        ("got-x-forwarded-for", "192.0.2.1, 127.0.0.1"),
    ] {
        assert_eq!(reply.headers()[name], expected);
    }
    assert!(!reply.headers().contains_key("got-x-hop"));
    assert_eq!(reply.headers().get_all("set-cookie").iter().count(), 2);
    assert_eq!((reply.status().as_u16(), &*reply.text().await.unwrap()), (201, "hello"));
}

#[tokio::test]
async fn distant_visitor_cannot_claim_another_address_or_host() {
    let front = Front::before_an_echo().await;
    let claims = [
        ("host", "shop.example"),
        ("x-forwarded-for", "10.0.0.1"),
        ("x-real-ip", "10.0.0.1"),
        ("forwarded", "for=10.0.0.1"),
        ("x-forwarded-host", "other.example"),
        ("upgrade", "h2c"),
    ];
    let reply = Reply::read(open(&Hosting::new(), &front.site, "GET", "/", &claims).await).await;
    let got = claims.map(|(name, _)| reply.header(&format!("got-{name}")));
    assert_eq!(got, ["shop.example", "192.0.2.7", "", "", "shop.example", ""]);
    assert_eq!(reply.header("got-x-forwarded-proto"), "http");
}

#[tokio::test]
async fn bodies_stream_both_ways_and_hold_the_app_until_they_end() {
    let front = Front::before_an_echo().await;
    let (send, mut parts) = mpsc::unbounded_channel::<&str>();
    let parts = stream::poll_fn(move |context| parts.poll_recv(context)).map(Ok::<_, Infallible>);
    send.send("one").unwrap();
    let request = front.client.post(front.url("/")).body(reqwest::Body::wrap_stream(parts));
    let mut reply = request.send().await.unwrap();
    assert_eq!(reply.chunk().await.unwrap().unwrap(), "one");
    send.send("two").unwrap();
    assert_eq!(reply.chunk().await.unwrap().unwrap(), "two");
    assert_eq!(front.leases(), 1);
    drop(send);
    assert_eq!(reply.chunk().await.unwrap(), None);
    front.until_released().await;
}

#[tokio::test]
async fn visitor_who_leaves_an_endless_stream_lets_the_app_go() {
    let (front, listener) = Front::start().await;
    let events = Router::new().fallback(async || {
        Body::from_stream(
            stream::iter([Ok::<_, Infallible>("data: 1\n\n")]).chain(stream::pending()),
        )
    });
    tokio::spawn(axum::serve(listener, events).into_future());
    let mut reply = front.client.get(front.url("/")).send().await.unwrap();
    assert_eq!(reply.chunk().await.unwrap().unwrap(), "data: 1\n\n");
    assert_eq!(front.leases(), 1);
    drop(reply);
    front.until_released().await;
}

#[tokio::test]
async fn websocket_carries_messages_and_holds_the_app_until_it_closes() {
    let (front, listener) = Front::start().await;
    tokio::spawn(async move {
        let socket = tokio_tungstenite::accept_async(listener.accept().await.unwrap().0).await;
        let (mut out, incoming) = socket.unwrap().split();
        out.send("welcome".into()).await.unwrap();
        let _ = incoming.forward(out).await;
    });
    let url = format!("ws://{}/chat", front.address);
    let (mut socket, _) = tokio_tungstenite::connect_async(url).await.unwrap();
    assert_eq!(socket.next().await.unwrap().unwrap(), Message::from("welcome"));
    for message in [Message::from("hello"), Message::from(vec![7; 1 << 20])] {
        socket.send(message.clone()).await.unwrap();
        assert!(socket.next().await.unwrap().unwrap() == message);
    }
    assert_eq!(front.leases(), 1);
    drop(socket);
    front.until_released().await;
}

#[tokio::test]
async fn read_on_a_connection_that_the_app_just_closed_is_sent_again() {
    let (front, listener) = Front::start().await;
    tokio::spawn(async move {
        loop {
            let mut connection = BufReader::new(listener.accept().await.unwrap().0);
            tokio::spawn(async move {
                read_head(&mut connection).await;
                connection.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").await.unwrap();
                read_head(&mut connection).await;
            });
        }
    });
    for method in ["GET", "GET", "GET", "POST", "POST", "GET"] {
        let request = front.client.request(method.parse().unwrap(), front.url("/"));
        assert_eq!(request.send().await.unwrap().status(), 204);
    }
}

#[tokio::test]
async fn write_that_got_no_answer_is_a_502_and_is_never_sent_twice() {
    let (front, listener) = Front::start().await;
    let (heard, mut requests) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        loop {
            let mut connection = BufReader::new(listener.accept().await.unwrap().0);
            heard.send(read_head(&mut connection).await).unwrap();
        }
    });
    assert_eq!(front.client.post(front.url("/pay")).send().await.unwrap().status(), 502);
    assert!(requests.try_recv().unwrap().starts_with("POST /pay "));
    assert!(requests.is_empty());
    front.until_released().await;
}

#[tokio::test]
async fn answer_that_the_app_breaks_off_does_not_look_complete() {
    let (front, listener) = Front::start().await;
    tokio::spawn(async move {
        let mut connection = BufReader::new(listener.accept().await.unwrap().0);
        read_head(&mut connection).await;
        let start = b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n4\r\nhalf\r\n";
        connection.write_all(start).await.unwrap();
    });
    let outcome = async { front.client.get(front.url("/")).send().await?.text().await }.await;
    assert!(outcome.is_err(), "{outcome:?}");
}
