//! Custom domains: host names of an app besides its link.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use url::{Host, Url};
use utoipa::ToSchema;

use crate::{Code, Problem};

/// A host name of two labels or more, in lower-case ASCII.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema, TS)]
#[serde(try_from = "String")]
pub struct DomainName(String);

impl DomainName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Also takes a name as it is copied from a browser: `https://Bücher.example/`.
impl FromStr for DomainName {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let typed = text.trim();
        let scheme = if typed.contains("://") { "" } else { "https://" };
        let url = Url::parse(&format!("{scheme}{typed}"))
            .ok()
            .filter(|url| url.path() == "/" && url.port().is_none() && url.username().is_empty());
        let is_label = |label: &str| {
            (1..=63).contains(&label.len())
                && label.trim_matches('-') == label
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        if let Some(Host::Domain(name)) = url.as_ref().and_then(Url::host)
            && let name = name.strip_suffix('.').unwrap_or(name)
            && name.len() <= 253
            && name.contains('.')
            && name.split('.').all(is_label)
        {
            return Ok(Self(name.to_ascii_lowercase()));
        }
        Err(Problem::new(
            Code::InvalidRequest,
            format!("{text:?} is not a domain name"),
            "Give one host name, with no path, port or `*`, as in www.example.com",
        ))
    }
}

impl TryFrom<String> for DomainName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map_err(|problem: Problem| format!("{}. {}", problem.message, problem.hint))
    }
}

impl fmt::Display for DomainName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A custom domain, with what the server has just found in DNS.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct Domain {
    pub name: DomainName,
    pub url: String,
    pub dns: DnsState,
    /// What is true, then what to do, for people.
    pub advice: String,
    /// The records to add. Empty once DNS is right.
    pub records: Vec<DnsRecord>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum DnsState {
    /// It leads to this server.
    Ready,
    /// It has no address.
    Missing,
    /// It has an address that is not this server's.
    Elsewhere,
    /// The server does not know its own public address.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, TS)]
pub struct DnsRecord {
    /// `CNAME`, `A` or `AAAA`.
    pub kind: String,
    pub name: String,
    pub value: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn domain_is_read_as_people_type_and_paste_it() {
        for text in ["bücher.example", " Bücher.Example. ", "https://xn--bcher-kva.example/"] {
            assert_eq!(text.parse::<DomainName>().unwrap().as_str(), "xn--bcher-kva.example");
        }
    }

    #[test]
    fn what_is_no_single_host_name_is_refused() {
        for text in ["", "blog", "10.0.0.1", "[::1]", "*.a.com", "a.com/b", "a.com:81", "me@a.com"]
        {
            assert_eq!(
                text.parse::<DomainName>().unwrap_err().code,
                Code::InvalidRequest,
                "{text}"
            );
        }
    }
}
