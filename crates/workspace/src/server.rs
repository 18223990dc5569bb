//! Which server: the local one, or one at an address.

use std::{fmt, net::IpAddr, str::FromStr};

use reqwest::Url;
use serde::{Deserialize, Serialize};
use shiponce_protocol::{Code, Problem, Result};

const LOCAL: &str = "local";

/// Two spellings of one address give equal values.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Server(String);

impl Server {
    pub fn local() -> Self {
        Self(LOCAL.into())
    }

    /// From [`Self::key`].
    pub fn from_key(key: String) -> Self {
        Self(key)
    }

    pub fn key(&self) -> &str {
        &self.0
    }

    /// With no `/` at its end. The local server has none that lasts.
    pub fn url(&self) -> Option<&str> {
        Some(self.key()).filter(|url| *url != LOCAL)
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.url().unwrap_or("the local server"))
    }
}

impl FromStr for Server {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.eq_ignore_ascii_case(LOCAL) {
            return Ok(Self::local());
        }
        let invalid = || {
            let hint =
                "Give its address with no user name or query, as in https://ship.example.com";
            Problem::new(Code::InvalidRequest, "That is not the address of a server", hint)
        };
        let spelled = |scheme: &str| Url::parse(&format!("{scheme}{text}")).map_err(|_| invalid());
        let url = match text.contains("://") {
            true => spelled("")?,
            false if is_loopback(&spelled("http://")?) => spelled("http://")?,
            false => spelled("https://")?,
        };
        let has_extras = !url.username().is_empty() || url.password().is_some();
        if has_extras || url.query().is_some() || url.fragment().is_some() {
            return Err(invalid());
        }
        match url.scheme() {
            "http" if !is_loopback(&url) => Err(Problem::new(
                Code::InvalidRequest,
                format!("{url} is plain HTTP, where anyone on the way can read the token"),
                "Use the server's https:// address, or an SSH tunnel to localhost",
            )),
            "http" | "https" => Ok(Self(url.as_str().trim_end_matches('/').into())),
            _ => Err(invalid()),
        }
    }
}

/// Refuses an address that no token would be sent to.
pub fn check_address(text: &str) -> Result<()> {
    text.parse::<Server>().map(drop)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(text: &str) -> Result<String> {
        text.parse::<Server>().map(|server| server.0)
    }

    #[test]
    fn spellings_of_one_address_are_one_server() {
        for text in ["https://Ship.Example.com/", " ship.example.com\n", "ship.example.com:443"] {
            assert_eq!(key(text).unwrap(), "https://ship.example.com");
        }
        assert_eq!(key("localhost:4820").unwrap(), "http://localhost:4820");
        assert_eq!(key("http://[::1]:4820/").unwrap(), "http://[::1]:4820");
    }

    #[test]
    fn token_never_travels_in_the_clear_beyond_loopback() {
        for text in ["http://ship.example.com", "http://localhost.example.com", "http://192.0.2.1"]
        {
            assert!(key(text).unwrap_err().message.contains("plain HTTP"), "{text}");
        }
    }

    #[test]
    fn password_in_an_address_is_refused_and_not_repeated() {
        let problem = key("https://me:hunter2@ship.example.com").unwrap_err();
        assert!(!format!("{problem:?}").contains("hunter2"));
    }
}
