//! Where a rule leads.

use super::{Fault, is_url, pattern::placeholder_name};

pub struct Target {
    pieces: Vec<Piece>,
}

enum Piece {
    Text(String),
    /// An index into the values that the rule captures.
    Value(usize),
}

impl Target {
    /// `names` are the placeholders that the rule defines.
    pub fn parse(text: &str, names: &[&str]) -> Result<Self, Fault> {
        if text.starts_with("//") {
            return Err("the target starts with `//`. Start it with `/` or `https://`".into());
        }
        if text.ends_with("/*") {
            return Err("the target ends in `*`. Write `:splat` for what `*` matched".into());
        }
        let mut parts = text.split(':');
        let mut before = parts.next().unwrap_or_default().to_owned();
        let mut pieces = Vec::with_capacity(1);
        for part in parts {
            let name = placeholder_name(part).unwrap_or_default();
            // As on Netlify, a name may run straight into other text: `:year-:month`, `:id_old`.
            let known = names.iter().enumerate().filter(|(_, known)| name.starts_with(**known));
            if let Some((index, name)) = known.max_by_key(|(_, known)| known.len()) {
                // A visitor must not get to choose the host.
                if pieces.is_empty() && is_url(text) && before.matches(['/', '?', '#']).count() < 3
                {
                    return Err("a placeholder in the target's host is not supported".into());
                }
                pieces.extend([Piece::Text(before), Piece::Value(index)]);
                before = part[name.len()..].to_owned();
            } else if !name.is_empty() && (name == "splat" || before.ends_with(['/', '='])) {
                return Err(format!("the target uses `:{name}`, which the rule does not define"));
            } else {
                // An ordinary colon, as in a port or in `/wiki/Help:Contents`.
                before.extend([":", part]);
            }
        }
        pieces.push(Piece::Text(before));
        Ok(Self { pieces })
    }

    pub fn is_fixed(&self) -> bool {
        self.pieces.len() == 1
    }

    /// The values are already encoded for a path. `query` is added if the target has none.
    pub fn fill(&self, values: &[String], query: Option<&str>) -> String {
        let mut url = String::new();
        for piece in &self.pieces {
            match *piece {
                Piece::Text(ref text) => url += text,
                Piece::Value(index) if url.contains('?') => {
                    url += &values[index].replace('&', "%26").replace('+', "%2B");
                }
                Piece::Value(index) => url += &values[index],
            }
        }
        if url.starts_with("//") {
            url = format!("/{}", url.trim_start_matches('/'));
        }
        let fragment = url.find('#').unwrap_or(url.len());
        if let Some(query) = query.filter(|_| !url[..fragment].contains('?')) {
            url.insert_str(fragment, &format!("?{query}"));
        }
        url
    }
}
