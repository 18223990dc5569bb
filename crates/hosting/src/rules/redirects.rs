//! `_redirects`: each line is `FROM [KEY=VALUE ...] TO [STATUS[!]]`.

use axum::http::{StatusCode, Uri};

use super::{
    Fault, check_decoded, host_name, is_url, lock,
    pattern::{Pattern, Table, placeholder_name},
    split_host,
    target::Target,
};
use crate::path::{SitePath, spell};

#[derive(Default)]
pub struct Redirects(Table<Rule>);

struct Rule {
    /// The one domain that it is for.
    host: Option<String>,
    /// A value that starts with a colon is a placeholder.
    query: Vec<(String, String)>,
    target: Target,
    status: StatusCode,
    forced: bool,
}

/// A rule, as it applies to one request.
pub struct Applied {
    pub target: String,
    pub status: StatusCode,
    /// Whether it holds even where there is a file.
    pub forced: bool,
    /// Whether it has one file answer for whatever is missing.
    pub is_fallback: bool,
}

impl Redirects {
    pub(super) fn parse<'a>(
        &mut self,
        lines: impl Iterator<Item = (usize, &'a str)>,
        locks: &mut Table<()>,
    ) -> Vec<(usize, Fault)> {
        let mut add = |line: &str| {
            let words: Vec<_> =
                line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
            let (from, rest) = words.split_first().ok_or("the line has no rule")?;
            words.iter().try_for_each(|word| check_decoded(word))?;
            let pattern = Pattern::parse(split_host(from).1)?;
            if guards_by_role(rest) {
                lock(locks, &pattern);
                return Err(format!("`Role` is not supported, so nobody can open {from}"));
            }
            let rule = Rule::parse(from, &pattern, rest)?;
            self.0.push(pattern, rule, line.len());
            Ok(())
        };
        lines.filter_map(|(number, line)| Some((number, add(line).err()?))).collect()
    }

    pub fn matching<'a>(
        &'a self,
        asked: &'a SitePath,
        uri: &'a Uri,
        authority: &str,
    ) -> impl Iterator<Item = Applied> + 'a {
        let host = host_name(authority);
        let path = asked.spelled();
        let query: Vec<_> = form_urlencoded::parse(uri.query().unwrap_or("").as_bytes()).collect();
        self.0.matching(&path).into_iter().filter_map(move |number| {
            let (pattern, rule) = self.0.get(number);
            if rule.host.as_ref().is_some_and(|wanted| *wanted != host) {
                return None;
            }
            // As on Netlify, a rule that names parameters must name all that the request has.
            if !rule.query.is_empty() && rule.query.len() != query.len() {
                return None;
            }
            let mut from_query = Vec::new();
            for (key, wanted) in &rule.query {
                let (_, value) = query.iter().find(|(actual, _)| actual == key)?;
                if wanted.starts_with(':') {
                    let parts: Vec<_> =
                        value.split('/').map(|part| spell(part.as_bytes())).collect();
                    from_query.push(parts.join("/"));
                } else if wanted != value {
                    return None;
                }
            }
            let values = [pattern.captures(&path, asked.trailing_slash), from_query].concat();
            let target = rule.target.fill(&values, uri.query().filter(|_| rule.query.is_empty()));
            // `/docs /docs/` also matches `/docs/`, and would send it to itself for ever.
            let (to_host, to_path) = split_host(&target);
            if rule.status.is_redirection()
                && to_host.is_none_or(|to_host| to_host == host && !names_a_port(&target))
                && is_same_address(to_path, asked, uri)
            {
                return None;
            }
            let Rule { status, forced, .. } = *rule;
            let catches_all = pattern.has_wildcard() && rule.target.is_fixed();
            let is_fallback = catches_all && status.is_success() && !forced;
            Some(Applied { target, status, forced, is_fallback })
        })
    }

    /// Any redirect does: it is passed over where it would lead to the same path and query.
    pub fn reads_query_of(&self, asked: &SitePath) -> bool {
        let numbers = self.0.matching(&asked.spelled());
        let mut rules = numbers.into_iter().map(|number| &self.0.get(number).1);
        rules.any(|rule| !rule.query.is_empty() || rule.status.is_redirection())
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

fn names_a_port(url: &str) -> bool {
    url.split('/').nth(2).is_some_and(|authority| authority.contains(':'))
}

/// Browsers keep a fragment to themselves, and one path has many spellings.
fn is_same_address(target: &str, asked: &SitePath, uri: &Uri) -> bool {
    let target = target.split('#').next().unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let path = SitePath::parse(path);
    (&path.names, path.trailing_slash) == (&asked.names, asked.trailing_slash)
        && query == uri.query().unwrap_or_default()
}

/// As in `/admin/* 200! Role=admin`.
fn guards_by_role(words: &[&str]) -> bool {
    let mut conditions = words.iter().skip_while(|word| word.trim_end_matches('!') != "200");
    conditions.any(|word| word.to_ascii_lowercase().starts_with("role="))
}

impl Rule {
    fn parse(from: &str, pattern: &Pattern, words: &[&str]) -> Result<Self, Fault> {
        if pattern.has_wildcard() && !pattern.ends_in_splat() {
            return Err("`*` is supported only at the end of a path".into());
        }
        let to = words.iter().position(|word| word.starts_with('/') || is_url(word));
        let to = to.ok_or("the rule has no target. Add one that starts with `/` or `https://`")?;
        let (parameters, target, options) = (&words[..to], words[to], &words[to + 1..]);

        let mut query = Vec::new();
        for word in parameters {
            if !word.contains('=') {
                return Err(format!("`{word}` is not `key=value`. In a path, a space is `%20`"));
            }
            query.extend(form_urlencoded::parse(word.as_bytes()).into_owned());
        }
        if let Some((name, _)) = options.iter().find_map(|word| word.split_once('=')) {
            return Err(format!("the condition `{name}` is not supported"));
        }
        let (status, forced) = match options {
            [] => (StatusCode::MOVED_PERMANENTLY, false),
            [word] => (status(word.trim_end_matches('!'))?, word.ends_with('!')),
            [word, "!"] => (status(word)?, true),
            [word, extra, ..] => {
                status(word.trim_end_matches('!'))?;
                return Err(format!("`{extra}` follows the status. Start a comment with `#`"));
            }
        };
        if is_url(target) && !status.is_redirection() {
            return Err("proxying to another host is not supported. Redirect with 302".into());
        }
        let (host, path) = split_host(from);
        if host.as_ref().is_some_and(|host| host.is_empty() || host.contains('*')) {
            return Err("a rule for many domains is not supported. Name one, or none".into());
        }
        // TLS ends before this server, which therefore can't be sure of a request's scheme.
        if host.is_some() && split_host(target) == (host.clone(), &path.replace('*', ":splat")) {
            return Err("a redirect that only changes the scheme is not supported. \
                        Have the proxy that provides HTTPS do it"
                .into());
        }
        let mut names = pattern.names();
        for name in query.iter().filter_map(|(_, value)| value.strip_prefix(':')) {
            if placeholder_name(name) != Some(name) {
                return Err(format!("`:{name}` is no placeholder. Name it with a word, as `:id`"));
            }
            names.push(name);
        }
        let target = Target::parse(target, &names)?;
        Ok(Self { host, query, target, status, forced })
    }
}

fn status(word: &str) -> Result<StatusCode, Fault> {
    let status = word.parse::<StatusCode>().ok();
    status
        .filter(|status| matches!(status.as_u16(), 200 | 301..=303 | 307 | 308 | 400..=599))
        .ok_or_else(|| {
            format!("`{word}` is not a supported status. Use 200, 301, 302, 303, 307, 308 or 404")
        })
}
