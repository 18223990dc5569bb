//! Says why a command failed, from its exit status and its last lines.

use shiponce_protocol::{Code, Problem, Tool};

use crate::step::Exit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Install,
    Build,
    Release,
    Image,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Install => "Install",
            Self::Build => "Build",
            Self::Release => "Release",
            Self::Image => "Build image",
        }
    }
}

const MEND: &str =
    "The log has its output. Mend the cause and publish again; what is live has not changed";

/// A shell's status for a program that it can't find.
const NOT_FOUND: i32 = 127;
const KILLED: i32 = 128 + 9;

/// How ssh, rsync, curl, git, Node, Go, Python and the hosts' own tools say that nobody answered.
const NO_ANSWER: &[&str] = &[
    "connection refused",
    "connection timed out",
    "operation timed out",
    "connection reset by",
    "network is unreachable",
    "network is down",
    "no route to host",
    "host is down",
    "could not resolve host",
    "could not resolve proxy",
    "unable to resolve",
    "temporary failure in name resolution",
    "name or service not known",
    "nodename nor servname provided",
    "failed to connect to",
    "couldn't connect to server",
    "curl: (6)",
    "curl: (7)",
    "curl: (28)",
    "kex_exchange_identification",
    "econnrefused",
    "econnreset",
    "etimedout",
    "enotfound",
    "eai_again",
    "enetunreach",
    "ehostunreach",
    "fetch failed",
    "no such host",
    "i/o timeout",
    "tls handshake timeout",
    "could not connect to the endpoint",
];

/// A host that says one of these has answered, and asking again would get the same answer.
const REFUSAL: &[&str] = &[
    "permission denied",
    "host key verification failed",
    "auth failed",
    "authentication",
    "unauthorized",
    "forbidden",
];

/// The line which says that a release's host can't be reached, unless a later one shows it was.
fn sign_of_no_answer(exit: &Exit) -> Option<&str> {
    let says = |line: &str, phrases: &[&str]| {
        let line = line.to_lowercase();
        phrases.iter().any(|phrase| line.contains(phrase))
    };
    let lines = exit.last_lines.iter().rev();
    let mut since_last_answer = lines.take_while(|line| !says(line, REFUSAL));
    since_last_answer.find(|line| says(line, NO_ANSWER)).map(|line| line.trim())
}

/// The program in "sh: 1: vite: not found".
fn program_not_found(exit: &Exit) -> Option<&str> {
    exit.last_lines.iter().rev().find_map(|line| {
        let before =
            line.strip_suffix(": not found").or(line.strip_suffix(": command not found"))?;
        before.rsplit(": ").next()
    })
}

fn shorten(line: &str) -> &str {
    &line[..line.floor_char_boundary(300)]
}

/// `image` is the one that the command ran in, if any.
pub fn explain(stage: Stage, exit: &Exit, tools: &[Tool], image: Option<&str>) -> Problem {
    let (step, status) = (stage.name().to_lowercase(), exit.status);
    let said = |phrase| exit.last_lines.iter().any(|line| line.to_lowercase().contains(phrase));
    // For a release, it may be the other host's disk.
    if stage != Stage::Release && (said("no space left on device") || said("disk quota exceeded")) {
        return Problem::disk_full(format_args!("finish the {step} step"));
    }
    if stage == Stage::Image {
        let cause = exit.last_lines.iter().map(|line| line.trim()).rfind(|line| !line.is_empty());
        let hint = match said("requires buildkit") || said("failed to parse platform") {
            true => {
                "Docker builds this with its classic builder. Take BuildKit's options and $BUILDPLATFORM out of the Dockerfile, or use Podman"
            }
            false => MEND,
        };
        let message = format!(
            "The image can't be built: {}",
            shorten(cause.unwrap_or("the engine made none"))
        );
        return Problem::new(Code::BuildFailed, message, hint);
    }
    let failed = format!("The {step} step failed with exit status {status}");
    if status == NOT_FOUND
        && let Some(program) = program_not_found(exit)
    {
        let known = tools.iter().find(|tool| tool.program == program);
        let hint = match (image, known) {
            (Some(image), _) => format!(
                "Add it to the project's dependencies, or set `image` under [build] in shiponce.toml to one that has it, in place of {image}"
            ),
            (None, Some(tool)) => tool.remedy.clone(),
            (None, None) => {
                "Add it to the project's dependencies, or install it where the server runs".into()
            }
        };
        return Problem::new(
            Code::MissingTool,
            format!("{failed}: `{program}` was not found"),
            hint,
        );
    }
    if stage == Stage::Release
        && let Some(line) = sign_of_no_answer(exit)
    {
        return Problem::new(
            Code::HostUnreachable,
            format!("The release command can't reach its host: {}", shorten(line)),
            "It is tried again by itself. If the address is wrong, mend the command and publish again",
        );
    }
    let hint = match (stage, status) {
        (_, KILLED) => {
            "It was killed, most often for want of memory. Make it need less, or give the server's builds more"
        }
        (Stage::Release, _) => {
            "The log has its output. The other host may hold part of this release, so mend the cause and publish again"
        }
        _ => MEND,
    };
    let code = if stage == Stage::Release { Code::ReleaseFailed } else { Code::BuildFailed };
    Problem::new(code, failed, hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(stage: Stage, status: i32, output: &str) -> Problem {
        let exit = Exit { status, last_lines: output.lines().map(String::from).collect() };
        explain(stage, &exit, &[], None)
    }

    #[test]
    fn release_whose_host_does_not_answer_is_unreachable() {
        for output in [
            "ssh: connect to host web port 22: No route to host\nrsync error: unexplained error",
            "ssh: Could not resolve hostname web: Name or service not known",
            "curl: (7) Failed to connect to web port 443 after 0 ms",
            "Error: getaddrinfo EAI_AGAIN api.example.com\n    at lookup (node:dns)",
            "Error: Post \"https://api.example.com\": dial tcp: lookup api.example.com: no such host",
        ] {
            assert_eq!(check(Stage::Release, 1, output).code, Code::HostUnreachable, "{output}");
            assert_eq!(check(Stage::Build, 1, output).code, Code::BuildFailed, "{output}");
        }
    }

    #[test]
    fn release_that_its_host_refused_has_failed() {
        for output in [
            "deploy@web: Permission denied (publickey).\nrsync: connection unexpectedly closed",
            "ECONNRESET, retrying\nError: Unauthorized",
            "@ERROR: Unknown module 'site'",
            "",
        ] {
            assert_eq!(check(Stage::Release, 255, output).code, Code::ReleaseFailed, "{output}");
        }
    }

    #[test]
    fn program_that_the_shell_lacks_is_named() {
        for output in ["/bin/sh: 1: hugo: not found", "sh: line 1: hugo: command not found"] {
            let problem = check(Stage::Build, 127, output);
            assert_eq!(problem.code, Code::MissingTool);
            assert!(problem.message.ends_with("127: `hugo` was not found"), "{problem}");
        }
    }
}
