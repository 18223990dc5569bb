//! The limit on wrong tokens.
//!
//! One stale laptop must not lock out an office, so a token that we made always works: it can't be
//! guessed. The first token is chosen by a person, and may be. Past the limit it works only from an
//! address that has used it before, so a right guess looks like a wrong one.

use std::{
    net::{IpAddr, Ipv6Addr, SocketAddr},
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::http::HeaderMap;
use moka::sync::Cache;
use shiponce_protocol::{Code, Problem, Result};

const FAILURES: u32 = 20;
const WINDOW: Duration = Duration::from_secs(60);
const ADDRESSES: u64 = 50_000;

pub struct Attempts {
    failures: Cache<IpAddr, Arc<AtomicU32>>,
    trusted: Cache<IpAddr, ()>,
}

impl Default for Attempts {
    fn default() -> Self {
        Self {
            failures: Cache::builder().max_capacity(ADDRESSES).time_to_live(WINDOW).build(),
            trusted: Cache::new(ADDRESSES),
        }
    }
}

impl Attempts {
    pub fn fail(&self, origin: IpAddr) -> Result<()> {
        let earlier = self.failures.get_with(origin, Arc::default).fetch_add(1, Relaxed);
        if earlier == FAILURES {
            tracing::warn!(%origin, "too many wrong tokens");
        }
        check(earlier)
    }

    pub fn admit_first_token(&self, origin: IpAddr) -> Result<()> {
        if !self.trusted.contains_key(&origin) {
            check(self.failures.get(&origin).map_or(0, |count| count.load(Relaxed)))?;
            self.trusted.insert(origin, ());
        }
        Ok(())
    }
}

fn check(failures: u32) -> Result<()> {
    (failures < FAILURES).then_some(()).ok_or_else(|| {
        let message = "Too many wrong tokens have come from this address";
        Problem::new(Code::RateLimited, message, "Check the token, and try again in a minute")
    })
}

/// Only a proxy on this machine is believed about who is calling.
pub fn origin(peer: SocketAddr, headers: &HeaderMap) -> IpAddr {
    let peer = peer.ip().to_canonical();
    let list = headers.get_all("x-forwarded-for").iter().next_back().filter(|_| peer.is_loopback());
    let forwarded =
        list.and_then(|list| list.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
    match forwarded.unwrap_or(peer).to_canonical() {
        // One subscriber has a whole /64.
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}
