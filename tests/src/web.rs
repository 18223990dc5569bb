//! Visiting links. Every name leads to loopback, as `*.localhost` does in a browser.

use std::net::SocketAddr;

use bytes::Bytes;
use reqwest::{
    Client,
    dns::{Addrs, Name, Resolve, Resolving},
    header::HeaderMap,
    redirect::Policy,
};

use crate::PATIENCE;

struct Loopback;

impl Resolve for Loopback {
    fn resolve(&self, _: Name) -> Resolving {
        let address = SocketAddr::from(([127, 0, 0, 1], 0));
        Box::pin(async move { Ok(Box::new(std::iter::once(address)) as Addrs) })
    }
}

/// It follows no redirect.
pub fn client() -> Client {
    #[expect(deprecated, reason = "it is the product's provider")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder().no_proxy().tls_certs_only([]).dns_resolver(Loopback);
    builder.redirect(Policy::none()).read_timeout(PATIENCE).build().unwrap()
}

#[derive(Debug)]
pub struct Page {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Bytes,
}

impl Page {
    /// Asserts that the page was found.
    #[track_caller]
    pub fn text(&self) -> String {
        assert_eq!(self.status, 200, "{self:?}");
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

pub async fn try_get(url: impl AsRef<str>) -> reqwest::Result<Page> {
    let response = client().get(url.as_ref()).send().await?;
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    Ok(Page { status, headers, bytes: response.bytes().await? })
}

pub async fn get(url: impl AsRef<str>) -> Page {
    try_get(url).await.unwrap()
}
