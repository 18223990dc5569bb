//! Where a Dockerfile reaches for what belongs to the server, or to its other apps.
//!
//! An engine takes the first digits of any image's ID in place of a name. So an image is accepted
//! only if its spelling shows that it is a name, or an earlier stage.

use std::collections::BTreeMap;

use super::Dockerfile;
use crate::secrets::is_among;

/// What else an engine reads as a place on its own machine.
const LOCAL: &[&str] = &[
    "sha256:",
    "containers-storage:",
    "dir:",
    "docker-archive:",
    "docker-daemon:",
    "oci:",
    "oci-archive:",
    "ostree:",
    "sif:",
    "tarball:",
];
const QUOTES: [char; 2] = ['"', '\''];

#[derive(Debug, PartialEq, Eq)]
pub enum Reach {
    Network,
    Image,
    /// A spelling that could hide either.
    Unclear,
}

impl Dockerfile {
    /// The first such line, given the build's variables.
    pub fn reach(&self, variables: &BTreeMap<String, String>) -> Option<(usize, Reach)> {
        // Engines differ on where such a file's instructions end.
        let is_unclear = |line: &str| {
            let directive = line.replace([' ', '\t'], "").to_lowercase();
            line.trim_end().ends_with("\\\\") || directive.starts_with("#escape=`")
        };
        if let Some(place) = self.text.lines().position(is_unclear) {
            return Some((place + 1, Reach::Unclear));
        }
        // What looks like a stage may be a here-document's text.
        let (knows_stages, mut stages) = (self.here_document().is_none(), Vec::new());
        // `stages` has the names and numbers of those that have ended.
        let (mut current, mut number) = (Vec::new(), 0);
        for (line, instruction) in &self.instructions {
            let words = instruction.split_whitespace().skip_while(|it| is_among(it, &["ONBUILD"]));
            let words = Vec::from_iter(words);
            let Some((verb, rest)) = words.split_first() else { continue };
            let (flags, rest) =
                rest.split_at(rest.iter().take_while(|it| it.starts_with("--")).count());
            let reach = if is_among(verb, &["FROM"]) && (knows_stages || is_base(rest)) {
                stages.append(&mut current);
                current.extend(rest.get(2).map(|name| name.to_string()));
                current.push(number.to_string());
                number += 1;
                current.retain(|_| knows_stages);
                let bases = self.spellings(rest.first().unwrap_or(&""), variables);
                bases.iter().any(|base| may_be_local(base, &stages)).then_some(Reach::Image)
            } else {
                flags.iter().find_map(|flag| reach_of_flag(flag, &stages))
            };
            if let Some(reach) = reach {
                return Some((*line, reach));
            }
        }
        None
    }

    /// All that an image's name can come to, if it begins with an argument.
    fn spellings(&self, name: &str, variables: &BTreeMap<String, String>) -> Vec<String> {
        let name = name.replace(QUOTES, "");
        let Some(reference) = name.strip_prefix('$') else { return vec![name] };
        let (argument, rest) = match reference.strip_prefix('{') {
            Some(braced) => braced.split_once('}').unwrap_or_default(),
            None => reference.split_at(
                reference.find([':', '/', '@', '-', '.', '$']).unwrap_or(reference.len()),
            ),
        };
        let (argument, fallback) =
            argument.split_once(":-").map_or((argument, None), |it| (it.0, Some(it.1)));
        let defaults =
            self.declarations().filter_map(|word| word.strip_prefix(argument)?.strip_prefix('='));
        let values = defaults.chain(fallback).chain(variables.get(argument).map(String::as_str));
        let all = Vec::from_iter(values.map(|value| value.replace(QUOTES, "") + rest));
        if all.is_empty() { vec![name] } else { all }
    }
}

/// Unlike Python's `from a import b`, in a here-document.
fn is_base(words: &[&str]) -> bool {
    words.get(1).is_none_or(|word| is_among(word, &["AS"]))
}

fn reach_of_flag(flag: &str, stages: &[String]) -> Option<Reach> {
    if flag.contains('\\') || QUOTES.iter().any(|quote| flag.matches(*quote).count() % 2 == 1) {
        return Some(Reach::Unclear);
    }
    let flag = flag.replace(QUOTES, "");
    let is_source = |option: &str| {
        let (key, value) = option.split_once('=').unwrap_or_default();
        is_among(key, &["from"]) && may_be_local(value, stages)
    };
    match flag[2..].split_once('=')? {
        ("network", "none" | "default") => None,
        ("network", _) => Some(Reach::Network),
        (name, _) if name.contains('$') => Some(Reach::Unclear),
        ("mount", options) if options.contains('$') => Some(Reach::Unclear),
        ("mount", options) => options.split(',').any(is_source).then_some(Reach::Image),
        _ => is_source(&flag[2..]).then_some(Reach::Image),
    }
}

fn may_be_local(image: &str, stages: &[String]) -> bool {
    let known = image.split(['$', '\\']).next().unwrap_or_default();
    let could_be =
        |local: &&str| known.starts_with(local) || (known != image && local.starts_with(known));
    !stages.iter().any(|stage| stage == image && known == image)
        && (known.bytes().all(|byte| byte.is_ascii_hexdigit()) || LOCAL.iter().any(could_be))
}

#[cfg(test)]
mod tests {
    use super::{Reach::*, *};

    #[test]
    fn names_and_stages_pass_and_ids_places_and_the_hosts_network_do_not() {
        for (text, expected) in [
            ("FROM node:22 AS deb\nFROM deb\nCOPY --from=0 a a\nCOPY --from=deb a a", None),
            ("ARG V=22\nFROM --platform=$BUILDPLATFORM node:${V}\nCOPY --chown=$U a a", None),
            ("ARG BASE=\"debian:12\"\nFROM $BASE\nRUN --network=none tool --from=abc", None),
            ("FROM ${REGISTRY:-example.com}/a\nRUN --mount=type=cache,target=/a ls", None),
            ("FROM python\nRUN python <<EOF\nfrom abc import ABC\nEOF", None),
            ("FROM 3fa", Some((1, Image))),
            ("FROM sha256:3fa", Some((1, Image))),
            ("from docker-archive:/srv/a.tar", Some((1, Image))),
            ("ARG BASE=3fa\nFROM ${BASE}", Some((2, Image))),
            ("ARG GIVEN=node\nFROM $GIVEN", Some((2, Image))),
            ("ARG REST=fa\nFROM 3$REST", Some((2, Image))),
            ("FROM node AS abc\nCOPY --from=abc / /", Some((2, Image))),
            ("FROM node\nFROM node\nCOPY --fr\\\nom='123' / /", Some((3, Image))),
            ("FROM node\nONBUILD RUN --mount=type=bind,From=3fa ls", Some((2, Image))),
            (
                "FROM node\nRUN <<A\nFROM node AS abc\nA\nFROM node\nCOPY --from=abc / /",
                Some((6, Image)),
            ),
            ("FROM node\nRUN --network=$HOST ls", Some((2, Network))),
            ("FROM node\nCOPY --chown=\"a b\" --from=3fa / /", Some((2, Unclear))),
            ("FROM node\nRUN --mount=$MOUNT ls", Some((2, Unclear))),
            ("FROM node\nRUN ls \\\\\nFROM 3fa", Some((2, Unclear))),
        ] {
            let variables = [("GIVEN".to_owned(), "3fa".to_owned())].into();
            assert_eq!(Dockerfile::parse(text.as_bytes()).reach(&variables), expected, "{text}");
        }
    }
}
