//! What a Dockerfile asks for, as far as that can be told without building it.

mod reach;

pub use self::reach::Reach;
use crate::{secrets::is_among, text};

pub struct Dockerfile {
    text: String,
    /// Each with the number of its first line, and its continued lines joined.
    instructions: Vec<(usize, String)>,
}

impl Dockerfile {
    pub fn parse(bytes: &[u8]) -> Self {
        let text = text::decode(bytes);
        let mut instructions: Vec<(usize, String)> = Vec::new();
        let mut goes_on = false;
        for (line, number) in text.lines().map(str::trim_end).zip(1..) {
            if line.is_empty() || text::is_comment(line) {
                continue;
            }
            let part = line.strip_suffix('\\').unwrap_or(line);
            match instructions.last_mut().filter(|_| goes_on) {
                Some((_, instruction)) => instruction.push_str(part),
                None => instructions.push((number, part.into())),
            }
            goes_on = part != line;
        }
        Self { text, instructions }
    }

    /// The line of each instruction with one of these verbs, and what follows the verb.
    fn with_verb(&self, verbs: &[&str]) -> impl Iterator<Item = (usize, &str)> {
        self.instructions.iter().filter_map(|(number, instruction)| {
            let (verb, rest) = instruction.trim_start().split_once(char::is_whitespace)?;
            is_among(verb, verbs).then_some((*number, rest))
        })
    }

    /// Each `NAME` or `NAME=default` of every `ARG`.
    fn declarations(&self) -> impl Iterator<Item = &str> {
        self.with_verb(&["ARG"]).flat_map(|(_, rest)| rest.split_whitespace())
    }

    /// The names that `ARG` declares.
    pub fn arguments(&self) -> Vec<&str> {
        self.declarations().filter_map(|word| word.split('=').next()).collect()
    }

    /// The paths that `COPY` and `ADD` ask for by name, such as a `dist` that git ignores.
    pub(crate) fn copied_paths(&self) -> Vec<String> {
        let mut paths = Vec::new();
        for (_, rest) in self.with_verb(&["COPY", "ADD"]) {
            let words = rest.split(|c: char| c.is_whitespace() || "[],\"".contains(c));
            let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
            if let [sources @ .., _] = &words[..]
                && !sources.iter().any(|word| word.starts_with("--from"))
            {
                let inner =
                    sources.iter().filter_map(|s| text::inner_path(s.trim_start_matches('/')));
                paths.extend(inner.map(|path| {
                    let parts = path.split('/').take_while(|part| !part.contains(['*', '?', '$']));
                    parts.collect::<Vec<_>>().join("/")
                }));
            }
        }
        paths
    }

    /// The first line with `<<WORD`, where that word also stands on a line of its own.
    pub fn here_document(&self) -> Option<usize> {
        let lines: std::collections::HashSet<&str> = self.text.lines().map(str::trim).collect();
        let opens_one = |after: &str| {
            let after = after.trim_start_matches(['-', ' ', '"', '\'']);
            let word = after.split([' ', '\t', '"', '\'', '>', '|', ';']).next();
            word.is_some_and(|word| !word.is_empty() && lines.contains(word))
        };
        let mut instructions = self.with_verb(&["RUN", "COPY", "ADD"]);
        Some(instructions.find(|(_, rest)| rest.split("<<").skip(1).any(opens_one))?.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instruction_goes_on_past_comments_empty_lines_and_stray_spaces() {
        let text = "\u{feff}ARG BASE=node\r\nFROM $BASE\r\n  arg ONE \\ \r\n# why\r\n\r\n TWO=2\r\n\
                    RUN echo ARG $THREE\nCOPY a \\\t\n # b\n dist/*.js /app/";
        let dockerfile = Dockerfile::parse(text.as_bytes());
        assert_eq!(dockerfile.arguments(), ["BASE", "ONE", "TWO"]);
        assert_eq!(dockerfile.copied_paths(), ["a", "dist"]);
    }

    #[test]
    fn here_document_is_told_from_a_shift_and_from_a_string() {
        for (steps, expected) in [
            ("RUN <<EOF\nls\nEOF", Some(2)),
            ("RUN ls\nRUN ls && \\\n cat >/a <<-'END'\n\tx\n\tEND", Some(3)),
            ("COPY <<robots.txt /srv/\nx\nrobots.txt", Some(2)),
            ("RUN echo $((1<<BITS))\n\nRUN cat <<< text", None),
        ] {
            let dockerfile = Dockerfile::parse(format!("FROM a\n{steps}").as_bytes());
            assert_eq!(dockerfile.here_document(), expected, "{steps}");
        }
    }
}
