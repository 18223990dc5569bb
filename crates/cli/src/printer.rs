//! All output: results on standard output, and the rest on standard error.
//!
//! A failed write stops no publish. It fails the command at its end, unless the reader had left.

use std::{
    cell::OnceCell,
    fmt::Display,
    io::{self, Write},
    process::ExitCode,
};

use anstream::{
    AutoStream,
    stream::{AsLockedWrite, RawStream},
};
use anstyle::{AnsiColor, Style};
use bytesize::ByteSize;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use shiponce_protocol::{Code, LineKind, LogLine, Problem, Result};
use shiponce_workspace::view::Upload;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const HINT: Style = AnsiColor::Cyan.on_default().bold();

pub struct Printer {
    pub json: bool,
    upload: OnceCell<ProgressBar>,
    unwritten: OnceCell<io::Error>,
}

impl Printer {
    pub fn new(json: bool) -> Self {
        Self { json, upload: OnceCell::new(), unwritten: OnceCell::new() }
    }

    /// The command's one result: `value` with `--json`, and otherwise `text`.
    pub fn result(&self, value: &impl Serialize, text: impl Display) {
        match serde_json::to_string(value) {
            Ok(json) if self.json => _ = self.noting(writeln!(io::stdout(), "{json}")),
            _ => _ = self.data(&text.to_string()),
        }
    }

    /// Says whether anyone still reads it.
    pub fn data(&self, text: &str) -> bool {
        self.noting(write(io::stdout(), text))
    }

    fn noting(&self, written: io::Result<()>) -> bool {
        written.map_err(|error| self.unwritten.set(error)).is_ok()
    }

    /// Whether the whole result reached standard output, or nobody wanted the rest.
    pub fn written(&self) -> Result<()> {
        let failure = self.unwritten.get().filter(|it| it.kind() != io::ErrorKind::BrokenPipe);
        failure.map_or(Ok(()), |error| {
            let hint = "Send it somewhere else. The command's work is done";
            Err(Problem::new(Code::Io, format!("Can't write the output: {error}"), hint))
        })
    }

    pub fn note(&self, text: impl Display) {
        self.aside(&format!("{text}\n"));
    }

    pub fn aside(&self, text: &str) {
        if let Some(bar) = self.upload.get().filter(|bar| !bar.is_finished()) {
            bar.finish_and_clear();
        }
        _ = write(io::stderr(), text);
    }

    pub fn upload(&self, Upload { sent_bytes, total_bytes }: Upload) {
        let bar = self.upload.get_or_init(|| {
            let style = ProgressStyle::with_template(
                "Uploading {bar:28} {decimal_bytes} of {decimal_total_bytes}",
            );
            let bar =
                ProgressBar::new(total_bytes).with_style(style.expect("the template is valid"));
            if bar.is_hidden() {
                self.note(format_args!("Uploading {}", size(total_bytes)));
            }
            bar
        });
        if bar.is_finished() {
            bar.reset();
        }
        bar.set_length(total_bytes);
        bar.set_position(sent_bytes);
    }

    pub fn problem(&self, problem: &Problem) {
        self.note(format_args!("{BAD}error:{BAD:#} {}", problem.message));
        self.hint(&problem.hint);
    }

    pub fn hint(&self, hint: &str) {
        self.note(format_args!("{HINT}hint:{HINT:#} {hint}"));
    }

    pub fn fail(&self, problem: &Problem) -> ExitCode {
        let problem = for_terminal(problem.clone());
        self.problem(&problem);
        self.result(&serde_json::json!({ "error": problem }), "");
        ExitCode::FAILURE
    }
}

/// Puts a hint in terms of commands, where the general one names a choice.
pub fn for_terminal(problem: Problem) -> Problem {
    let hint = match problem.code {
        Code::Unauthorized => {
            "Run `shiponce login URL`, or set SHIPONCE_TOKEN. A saved press then goes out with `shiponce sync`"
        }
        Code::LiveChanged => "Run `shiponce publish --force` to replace it, or `shiponce discard`",
        Code::FolderReplaced => {
            "Publish with `--app NAME` to replace that app, or with `--slug NAME` to make a new one"
        }
        Code::Interrupted => "Run `shiponce sync` to try again",
        _ => return problem,
    };
    Problem { hint: hint.into(), ..problem }
}

/// In the units of the window and the log.
pub fn size(bytes: u64) -> impl Display {
    ByteSize(bytes).display().si()
}

pub fn name_taken_hint(free: impl Display) -> String {
    format!("\"{free}\" is free. Publish with `--slug {free}`, or with `--app` to replace that app")
}

pub fn log_text(lines: &[LogLine]) -> String {
    let mut text = String::new();
    for line in lines {
        // Of a line that redraws itself, only the last state is shown.
        let shown = line.text.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default();
        match line.kind {
            LineKind::Step => text += &format!("{BOLD}▸ {shown}{BOLD:#}\n"),
            LineKind::Note => text += &format!("  {DIM}{shown}{DIM:#}\n"),
            LineKind::Output if shown.contains('\x1b') => text.extend(["  ", shown, "\x1b[0m\n"]),
            LineKind::Output => text.extend(["  ", shown, "\n"]),
        }
    }
    text
}

/// Colours go only where they are wanted.
fn write(mut stream: impl RawStream + AsLockedWrite, text: &str) -> io::Result<()> {
    // A long log is nearly all plain, and this test is many times faster than parsing it.
    let is_plain = |byte| matches!(byte, b'\n' | b'\t' | b' '..=b'~');
    if text.bytes().fold(true, |all, byte| all & is_plain(byte)) {
        return stream.write_all(text.as_bytes());
    }
    AutoStream::auto(stream).write_all(harmless(text).as_bytes())
}

/// Keeps colours, and drops every other order that a log or a name could give a terminal.
fn harmless(text: &str) -> String {
    let is_order = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');

    let mut kept = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let body = line.trim_end_matches('\n');
        for (index, part) in body.split('\x1b').enumerate() {
            let codes = part
                .strip_prefix('[')
                .map(|rest| rest.trim_start_matches(|it: char| it.is_ascii_digit() || it == ';'));
            let printed = match codes {
                _ if index == 0 => part.to_owned(),
                Some(rest) if rest.starts_with('m') => {
                    kept.push('\x1b');
                    part.to_owned()
                }
                _ => anstream::adapter::strip_str(&format!("\x1b{part}")).to_string(),
            };
            kept.extend(printed.chars().filter(|&letter| !is_order(letter)));
        }
        kept += &line[body.len()..];
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::harmless;

    #[test]
    fn log_can_colour_a_terminal_but_not_command_it() {
        let text = "\x1b[1;31mred\x1b[0m \x1b]52;c;aGk=\x07\x1b[2J\x1b[Hend\x08\u{9b}\n\x1b]0;title\nnext\n";
        assert_eq!(harmless(text), "\x1b[1;31mred\x1b[0m end\n\nnext\n");
    }
}
