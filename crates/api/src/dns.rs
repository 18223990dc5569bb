//! Whether a custom domain leads here, and which record would make it.

use std::{collections::BTreeSet, net::IpAddr, time::Duration};

use shiponce_protocol::{DnsRecord, DnsState, Domain, DomainName};
use shiponce_store::Links;

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(3);

type Addresses = BTreeSet<IpAddr>;

pub async fn check(name: DomainName, links: &Links) -> Domain {
    // These lead to each visitor's own machine by definition, so there is nothing to look up.
    let is_local = |name: &str| name.rsplit('.').next() == Some("localhost");
    let (found, ours) = if is_local(name.as_str()) || is_local(&links.domain) {
        let here = Addresses::from([IpAddr::from([127, 0, 0, 1])]);
        (here.clone(), if is_local(name.as_str()) { here } else { Addresses::new() })
    } else {
        let api = format!("api.{}", links.domain);
        tokio::join!(look_up(name.as_str()), look_up(&api))
    };
    judge(name, &found, &ours, links)
}

async fn look_up(name: &str) -> Addresses {
    // The final dot keeps the resolver from trying its search domains.
    let lookup = tokio::net::lookup_host((format!("{name}."), 0));
    let found = tokio::time::timeout(LOOKUP_TIMEOUT, lookup).await;
    found.into_iter().flatten().flatten().map(|address| address.ip()).collect()
}

fn judge(name: DomainName, found: &Addresses, ours: &Addresses, links: &Links) -> Domain {
    let api = format!("api.{}", links.domain);
    let record =
        |kind: &str, value: String| DnsRecord { kind: kind.into(), name: name.to_string(), value };
    // The root of a zone can't have a CNAME. Addresses work at any name, so doubt goes their way.
    let labels: Vec<_> = name.as_str().split('.').collect();
    let may_be_root = matches!(labels[..], [_, _])
        || matches!(labels[..], [_, kind, country] if kind.len() <= 3 && country.len() == 2);
    let mut records = if may_be_root {
        ours.iter()
            .map(|ip| record(if ip.is_ipv4() { "A" } else { "AAAA" }, ip.to_string()))
            .collect()
    } else {
        vec![record("CNAME", api.clone())]
    };
    let wanted: Vec<_> =
        records.iter().map(|it| format!("{} record to {}", it.kind, it.value)).collect();
    let remedy = format!("At your DNS provider, give it one {}", wanted.join(" and one "));
    let (dns, advice) = match found.difference(ours).next() {
        _ if ours.is_empty() => (
            DnsState::Unknown,
            format!(
                "This server has no public address at {api}, so DNS can't be checked. \
                 Point {name} at the machine that runs it"
            ),
        ),
        Some(other) => (
            DnsState::Elsewhere,
            format!("{name} leads to {other}, which is not this server. {remedy}, and no other"),
        ),
        None if found.is_empty() => {
            (DnsState::Missing, format!("{name} has no address yet. {remedy}"))
        }
        None => (DnsState::Ready, format!("{name} leads to this server")),
    };
    if matches!(dns, DnsState::Ready | DnsState::Unknown) {
        records.clear();
    }
    Domain { url: links.to_host(&name), name, dns, advice, records }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judged(name: &str, found: &[&str]) -> (DnsState, Vec<String>) {
        let set = |list: &[&str]| list.iter().map(|address| address.parse().unwrap()).collect();
        let links = Links { scheme: "https", domain: "apps.example".into(), port: None };
        let ours = set(&["192.0.2.1", "2001:db8::1"]);
        let domain = judge(name.parse().unwrap(), &set(found), &ours, &links);
        assert!(domain.records.iter().all(|record| domain.advice.contains(&record.value)));
        (domain.dns, domain.records.iter().map(|it| format!("{} {}", it.kind, it.value)).collect())
    }

    #[test]
    fn subdomain_is_told_a_cname_and_a_root_is_told_addresses() {
        let cname = vec!["CNAME api.apps.example".into()];
        assert_eq!(judged("www.shop.example", &[]), (DnsState::Missing, cname));
        for root in ["shop.example", "shop.co.uk"] {
            assert_eq!(judged(root, &[]).1, ["A 192.0.2.1", "AAAA 2001:db8::1"]);
        }
    }

    #[test]
    fn domain_is_ready_only_when_every_address_is_ours() {
        assert_eq!(judged("shop.example", &["192.0.2.1"]), (DnsState::Ready, vec![]));
        assert_eq!(judged("shop.example", &["192.0.2.1", "2001:db8::9"]).0, DnsState::Elsewhere);
    }
}
