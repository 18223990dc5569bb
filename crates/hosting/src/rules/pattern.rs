//! The paths that a rule is about, and finding the rules for a path.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;

use super::{Fault, is_url};
use crate::path::spell;

/// A trailing slash makes no difference to it. All its text is spelled as by [`spell`].
#[derive(Clone)]
pub struct Pattern {
    segments: Vec<Segment>,
    /// From the first segment with a `*` on: the text before, between and after the stars.
    wildcard: Vec<String>,
}

#[derive(Clone)]
enum Segment {
    Text(String),
    Placeholder(String),
}

/// The name at the start of `text`, which follows a colon.
pub fn placeholder_name(text: &str) -> Option<&str> {
    let is_part = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-');
    let name = text.split(|letter| !is_part(letter)).next()?;
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_').then_some(name)
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        if is_url(text) {
            return Err("headers for one domain are not supported. Give only the path".into());
        }
        if !text.starts_with('/') {
            return Err("the rule does not start with a path. Start it with `/`".into());
        }
        if text.contains(['?', '#']) {
            return Err("a path can't hold `?` or `#`. In _redirects, match a query as in \
                        `/store id=:id /blog/:id`"
                .into());
        }
        let respell = |text: &str| spell(&percent_decode_str(text).collect::<Vec<_>>());
        let parts: Vec<_> = text.split('/').filter(|part| !part.is_empty()).collect();
        let star = parts.iter().position(|part| part.contains('*')).unwrap_or(parts.len());
        let (fixed, rest) = parts.split_at(star);
        let mut segments = Vec::with_capacity(fixed.len());
        for (index, part) in parts.iter().enumerate() {
            match part.strip_prefix(':').and_then(placeholder_name) {
                Some(name) if name.len() + 1 < part.len() || index >= star => {
                    return Err(format!(
                        "`{part}` is not supported. A placeholder is a whole segment, before any `*`"
                    ));
                }
                Some(name) => segments.push(Segment::Placeholder(name.into())),
                None if index < star => segments.push(Segment::Text(respell(part))),
                None => {}
            }
        }
        let piece = |piece: &str| piece.split('/').map(respell).collect::<Vec<_>>().join("/");
        let wildcard = match rest {
            [] => Vec::new(),
            rest => rest.join("/").split('*').map(piece).collect(),
        };
        Ok(Self { segments, wildcard })
    }

    pub fn to_lowercase(&self) -> Self {
        let mut lower = self.clone();
        let texts = lower.segments.iter_mut().map(|segment| match segment {
            Segment::Text(text) | Segment::Placeholder(text) => text,
        });
        texts.chain(&mut lower.wildcard).for_each(|text| text.make_ascii_lowercase());
        lower
    }

    pub fn has_wildcard(&self) -> bool {
        !self.wildcard.is_empty()
    }

    /// Whether its only `*` is its last character.
    pub fn ends_in_splat(&self) -> bool {
        matches!(&self.wildcard[..], [_, after] if after.is_empty())
    }

    /// In the order of [`Self::captures`].
    pub fn names(&self) -> Vec<&str> {
        let names = self.segments.iter().filter_map(|segment| match segment {
            Segment::Placeholder(name) => Some(name.as_str()),
            Segment::Text(_) => None,
        });
        names.chain(self.ends_in_splat().then_some("splat")).collect()
    }

    /// What the placeholders and the splat stand for in a path that matches.
    pub fn captures(&self, path: &[String], trailing_slash: bool) -> Vec<String> {
        let pairs = self.segments.iter().zip(path);
        let placeholders = pairs.filter(|(segment, _)| matches!(segment, Segment::Placeholder(_)));
        let mut values: Vec<_> = placeholders.map(|(_, value)| value.clone()).collect();
        if self.ends_in_splat() {
            let rest = path[self.segments.len()..].join("/");
            let slash = if trailing_slash && !rest.is_empty() { "/" } else { "" };
            values.push(format!("{}{slash}", &rest[self.wildcard[0].len()..]));
        }
        values
    }

    fn matches(&self, path: &[String]) -> bool {
        let Some((start, rest)) = path.split_at_checked(self.segments.len()) else { return false };
        let fits = self.segments.iter().zip(start).all(|(segment, actual)| match segment {
            Segment::Text(text) => text == actual,
            Segment::Placeholder(_) => true,
        });
        let [first, middle @ .., last] = &self.wildcard[..] else { return fits && rest.is_empty() };
        fits && {
            let rest = rest.join("/");
            let between = rest.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
            let after = |text, piece: &String| Some(str::split_once(text, piece.as_str())?.1);
            between.and_then(|between| middle.iter().try_fold(between, after)).is_some()
        }
    }
}

/// Rules, filed under the plain segments that their patterns start with. A path is then tried only
/// against those that are filed under one of its own beginnings.
pub struct Table<Rule> {
    rules: Vec<(Pattern, Rule)>,
    by_beginning: HashMap<Vec<String>, Vec<usize>>,
    longest_beginning: usize,
    bytes: usize,
}

impl<Rule> Default for Table<Rule> {
    fn default() -> Self {
        Self { rules: Vec::new(), by_beginning: HashMap::new(), longest_beginning: 0, bytes: 0 }
    }
}

impl<Rule> Table<Rule> {
    /// `written` is the length of the rule's text.
    pub fn push(&mut self, pattern: Pattern, rule: Rule, written: usize) {
        let beginning = pattern.segments.iter().map_while(|segment| match segment {
            Segment::Text(text) => Some(text.clone()),
            Segment::Placeholder(_) => None,
        });
        let beginning: Vec<_> = beginning.collect();
        self.bytes += 512 + 128 * pattern.segments.len() + 2 * written;
        self.longest_beginning = self.longest_beginning.max(beginning.len());
        self.by_beginning.entry(beginning).or_default().push(self.rules.len());
        self.rules.push((pattern, rule));
    }

    /// The numbers of the rules that match, in the order of the file.
    pub fn matching(&self, path: &[String]) -> Vec<usize> {
        let lengths = 0..=path.len().min(self.longest_beginning);
        let filed = lengths.filter_map(|length| self.by_beginning.get(&path[..length])).flatten();
        let mut numbers: Vec<_> =
            filed.copied().filter(|&number| self.rules[number].0.matches(path)).collect();
        numbers.sort_unstable();
        numbers
    }

    pub fn get(&self, number: usize) -> &(Pattern, Rule) {
        &self.rules[number]
    }

    /// An estimate of the memory that it takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}
