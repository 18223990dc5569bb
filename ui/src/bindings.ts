// Generated from Rust by `UPDATE_BINDINGS=1 cargo test -p shiponce-desktop`.

export type Action = "publish" | "rollback" | "promote" | "unpublish";

/**
 * Who did something, and from where.
 */
export type Actor = {
/**
 * The token's name. With the server's first token, the name that the client gave.
 */
name: string, machine: string, via: Via, };

/**
 * An app on a server. The workspace makes it.
 */
export type AppId = string;

/**
 * What a page is given before it runs, so that its first picture waits for nothing.
 */
export type Boot = { menu: Array<MenuEntry>, mac: boolean,
/**
 * Whether motion would cost more processor time than it is worth.
 */
still: boolean,
/**
 * The user's own folder, which paths are shown relative to.
 */
user_folder: string | null, frame: Array<Update>, };

export type Build = { install: Install | null,
/**
 * A shell command.
 */
command: string,
/**
 * Programs that must be on the `PATH`.
 */
tools: Array<Tool>,
/**
 * The image to build in, where builds run in containers.
 */
image: string | null, };

export type Change = { path: string, kind: ChangeKind,
/**
 * The file's new size or, if it was removed, its last.
 */
size: number, };

export type ChangeKind = "added" | "changed" | "removed";

/**
 * What went wrong, for programs. Branch on this, never on a message.
 */
export type Code = "publish_in_progress" | "slug_taken" | "live_changed" | "superseded" | "missing_content" | "invalid_request" | "invalid_slug" | "invalid_recipe" | "invalid_content" | "too_large" | "not_found" | "unauthorized" | "forbidden" | "rate_limited" | "too_late" | "unreachable" | "host_unreachable" | "build_failed" | "missing_tool" | "empty_output" | "start_failed" | "release_failed" | "canceled" | "interrupted" | "discarded" | "folder_missing" | "folder_replaced" | "disk_full" | "io" | "newer_data" | "internal";

export type Colour = "grey" | "red" | "yellow" | "green" | "cyan" | "blue" | "magenta";

export type Container = { dockerfile: string,
/**
 * `None` means the port that the image exposes, or else 8080.
 */
port: number | null,
/**
 * A path that must answer with success. With `None`, any answer below 500 on `/` will do.
 */
health: string | null, volumes: Array<string>, };

export type Deployment = { id: DeploymentId, app_id: AppId,
/**
 * Counts the app's deployments, from 1.
 */
number: number, action: Action, target: Target,
/**
 * An unpublish has none.
 */
snapshot: Hash | null,
/**
 * The deployment that a rollback or promotion brings back.
 */
source: DeploymentId | null, status: Status, started_by: Actor, started_at: number, ended_at: number | null,
/**
 * Where it can be seen, while it can.
 */
url: string | null,
/**
 * Why it failed, who canceled it, or what interrupted it.
 */
error: Problem | null, };

/**
 * One attempt to change what an app serves.
 */
export type DeploymentId = string;

export type DnsRecord = {
/**
 * `CNAME`, `A` or `AAAA`.
 */
kind: string, name: string, value: string, };

export type DnsState = "ready" | "missing" | "elsewhere" | "unknown";

/**
 * A custom domain, with what the server has just found in DNS.
 */
export type Domain = { name: DomainName, url: string, dns: DnsState,
/**
 * What is true, then what to do, for people.
 */
advice: string,
/**
 * The records to add. Empty once DNS is right.
 */
records: Array<DnsRecord>, };

/**
 * A host name of two labels or more, in lower-case ASCII.
 */
export type DomainName = string;

export type Findings = { plan: Plan, files: number, bytes: number, upload_bytes: number, differs: boolean,
/**
 * `None` means that the changes can't be known offline.
 */
tally: Tally | null,
/**
 * Each path, and why it is left out.
 */
left_out: Sample<[string, string]>,
/**
 * What looks private and would be sent.
 */
private: Sample<string>,
/**
 * What looks private, and is left out for that alone.
 */
kept_back: Sample<string>, };

/**
 * Which settings `shiponce.toml` decides.
 */
export type Fixed = { build_command: boolean, output: boolean, spa: boolean, };

export type Glance = { id: ProjectId, name: string, folder: string, slug: Slug, mark: Mark, };

/**
 * The BLAKE3 hash that names a piece of content, as 64 hexadecimal digits.
 */
export type Hash = string;

export type HistoryEntry = { restorable: boolean, id: DeploymentId, app_id: AppId,
/**
 * Counts the app's deployments, from 1.
 */
number: number, action: Action, target: Target,
/**
 * An unpublish has none.
 */
snapshot: Hash | null,
/**
 * The deployment that a rollback or promotion brings back.
 */
source: DeploymentId | null, status: Status, started_by: Actor, started_at: number, ended_at: number | null,
/**
 * Where it can be seen, while it can.
 */
url: string | null,
/**
 * Why it failed, who canceled it, or what interrupted it.
 */
error: Problem | null, };

export type Hold = { "kind": "login_needed", problem: Problem, } | { "kind": "live_changed", deployment: DeploymentId, by: Actor, at: number, } | { "kind": "slug_taken", slug: Slug, suggestion: Slug, } | { "kind": "interrupted", deployment: DeploymentId, problem: Problem, };

/**
 * A step that fetches dependencies, and is skipped while its inputs stay the same.
 */
export type Install = {
/**
 * A shell command.
 */
command: string,
/**
 * The files whose content decides what is installed.
 */
inputs: Array<string>,
/**
 * The folder that the command fills, which is kept between builds.
 */
folder: string, };

export type LineKind = "output" | "step" | "note";

export type Manner = "publish" | "preview" | "rebuild" | "replace";

export type Mark = "unpublished" | "publishing" | "queued" | "held" | "failed" | "missing" | "changed" | "live";

export type Matches = {
/**
 * The numbers of the first lines that match.
 */
lines: Array<number>, total: number,
/**
 * The last line that was searched. A search of a growing log goes on from here.
 */
searched: number, };

export type MenuEntry = { verb: Verb, title: string,
/**
 * The keys that go with Control, or with Command on macOS. It may be empty.
 */
keys: string, };

/**
 * Something that the person must be told once.
 */
export type Notice = { id: number, text: string, };

export type Outcome = { "kind": "published", deployment: DeploymentId, } | { "kind": "followed", deployment: DeploymentId, } | { "kind": "unchanged", deployment: DeploymentId, } | { "kind": "superseded", deployment: DeploymentId | null, } | { "kind": "replaced", by: PressId, } | { "kind": "failed", deployment: DeploymentId, problem: Problem, } | { "kind": "canceled", deployment: DeploymentId, problem: Problem, } | { "kind": "refused", problem: Problem, } | { "kind": "discarded" };

export type Overview = { projects: Array<Glance>, servers: Array<ServerView>, notices: Array<Notice>, };

export type Plan = { recipe: Recipe,
/**
 * From `shiponce.toml`.
 */
slug: Slug | null, fixed: Fixed,
/**
 * The names in the production `.env` files that were not taken.
 */
private_variables: Array<string>,
/**
 * Those files, relative to the project, the lowest priority first.
 */
env_files: Array<string>, };

/**
 * One press. It is also the idempotency key of the requests that carry the press.
 */
export type PressId = string;

export type PressView = { id: PressId, action: Action, target: Target, stage: Stage, made_at: number, };

/**
 * An error: what is true, then what to do.
 */
export type Problem = { code: Code, message: string, hint: string, };

/**
 * A folder in a workspace.
 */
export type ProjectId = string;

export type ProjectView = { id: ProjectId,
/**
 * The folder's own name.
 */
name: string, folder: string, folder_missing: boolean, slug: Slug,
/**
 * Whether the server has the app yet. Until it does, the link name is only a wish.
 */
has_app: boolean,
/**
 * The link to what is live.
 */
url: string | null, server: ServerView, state: State,
/**
 * The state in a word or two: "Publishing", "Live", "Up to date".
 */
headline: string,
/**
 * The state in a sentence. It may be empty.
 */
detail: string,
/**
 * The presses that have no deployment yet: at most one for each target.
 */
waiting: Array<PressView>, live: Deployment | null,
/**
 * The running deployment or, with none, the newest. Its log is the one to show.
 */
latest: Deployment | null,
/**
 * How long a publish of this project usually takes.
 */
usual_ms: number | null, variables: Array<Variable>, settings: Settings,
/**
 * When the server last told us about this app.
 */
synced_at: number | null, };

/**
 * What was detected, with `shiponce.toml` and the project's settings laid over it.
 */
export type Recipe = {
/**
 * What the project is, for people: "Vite", "Plain HTML".
 */
name: string, build: Build | null,
/**
 * The folder to serve, with `/` between its parts; empty for the root.
 *
 * `None` with a build means the first of [`USUAL_OUTPUTS`] that the build wrote to.
 */
output: string | null,
/**
 * Whether a page that does not exist is answered with `index.html`.
 */
spa: boolean, container: Container | null, release: Release | null,
/**
 * Values from production `.env` files that the framework makes public by design.
 */
public_variables: { [key in string]: string }, };

/**
 * Publishing to another host.
 */
export type Release = {
/**
 * A shell command.
 */
command: string, url: string | null, };

export type Row = { number: number, at: number, kind: LineKind, spans: Array<Span>,
/**
 * Bytes that are left out before the spans, and after them.
 */
cut: [number, number], error: boolean, };

export type RuntimeLine = {
/**
 * Names this place in the log. Pass it as `after` to get the lines that follow.
 */
cursor: string, at: number, text: string, };

export type Sample<T> = { first: Array<T>, total: number, };

export type ServerView = {
/**
 * `None` is the local server, whose links open only on this computer.
 */
url: string | null,
/**
 * Why the last try to reach it failed, if it did.
 */
trouble: Problem | null, };

/**
 * A project's own choices. They stay in the mirror: nothing is written into its folder.
 */
export type Settings = {
/**
 * An empty command means that nothing is built.
 */
build_command: string | null, output: string | null, spa: boolean | null, agents_preview_only: boolean, };

export type ShownLog = { deployment: DeploymentId, number: number, status: Status, ended_at: number | null, lines: number,
/**
 * Whether the deployment has ended and every line is here.
 */
complete: boolean,
/**
 * When the newest line arrived, by this computer's clock.
 */
heard_at: number | null, steps: Array<Step>, };

/**
 * Lower-case letters, digits and single hyphens between them; at most 63 characters.
 */
export type Slug = string;

export type Span = { text: string, style?: Style,
/**
 * Whether it matches the search.
 */
found: boolean, };

export type Stage = { "kind": "sending" } | { "kind": "queued", reason: Problem, retry_at: number, } | { "kind": "behind", deployment: DeploymentId, } | { "kind": "following", deployment: DeploymentId, joined: boolean, } | { "kind": "held", hold: Hold, } | { "kind": "withdrawing", retry_at: number, } | { "kind": "done", outcome: Outcome, };

export type State = { "kind": "unpublished" } | { "kind": "sending", upload: Upload | null, } | { "kind": "publishing", deployment: DeploymentId, joined: boolean, } | { "kind": "queued", press: PressId, reason: Problem, retry_at: number, } | { "kind": "held", press: PressId, hold: Hold, } | { "kind": "failed", deployment: DeploymentId | null, problem: Problem, } | { "kind": "stopped", deployment: DeploymentId, problem: Problem, } | { "kind": "live", unchanged: boolean, } | { "kind": "preview_ready", deployment: DeploymentId, };

export type Status = "building" | "live" | "ready" | "failed" | "canceled" | "interrupted";

/**
 * A step ends when the next begins, or with its deployment.
 */
export type Step = { name: string, line: number, started_at: number, };

export type Style = { colour: Colour | null, background: Colour | null, bold: boolean, dim: boolean, italic: boolean, underline: boolean, };

export type Survey = {
/**
 * Whether it compares the folder with what is live now. If not, another is on its way.
 */
current: boolean,
/**
 * It differs whenever the list of changes may.
 */
revision: string, findings: Findings | null,
/**
 * Why the folder can't be published as it is.
 */
problem: Problem | null, };

export type Tally = { added: number, changed: number, removed: number, };

export type Target = "live" | "preview";

export type Tool = { program: string,
/**
 * How to get it.
 */
remedy: string, };

export type Update = { "part": "overview", "value": Overview } | { "part": "project", "value": ProjectView | null } | { "part": "survey", "value": Survey | null } | { "part": "log", "value": ShownLog | null } | { "part": "tail", "value": [DeploymentId, Array<Row>] } | { "part": "pressed", "value": number } | { "part": "run", "value": Verb } | { "part": "trouble", "value": Problem } | { "part": "dragging", "value": boolean };

export type Upload = { sent_bytes: number, total_bytes: number, };

/**
 * A variable's name and settings. Its value can't be read back.
 */
export type Variable = { name: string,
/**
 * Whether previews get it too.
 */
previews: boolean, changed_at: number, };

export type Verb = "add_project" | "new_window" | "log_in" | "close_window" | "quit" | "publish" | "preview" | "rebuild" | "cancel" | "open_link" | "copy_link" | "show_folder" | "palette" | "find_project" | "show_changes" | "show_log" | "show_history" | "show_settings" | "search_log";

/**
 * What a person pressed through.
 */
export type Via = "window" | "terminal" | "agent" | "api";

export interface Commands {
  next_frame: (...values: [boolean]) => Array<Update>;
  show_project: (...values: [ProjectId]) => null;
  show_log: (...values: [DeploymentId | null]) => null;
  new_window: (...values: []) => null;
  close_window: (...values: []) => null;
  quit: (...values: []) => null;
  open_link: (...values: [string]) => null;
  dismiss: (...values: [number]) => null;
  press: (...values: [ProjectId, Manner, number]) => null;
  roll_back: (...values: [ProjectId, DeploymentId]) => PressId;
  promote: (...values: [ProjectId, DeploymentId]) => PressId;
  unpublish: (...values: [ProjectId]) => PressId;
  retry: (...values: [PressId]) => PressId;
  discard: (...values: [PressId]) => null;
  cancel: (...values: [ProjectId, DeploymentId]) => null;
  add_project: (...values: []) => null;
  remove_project: (...values: [ProjectId]) => null;
  locate: (...values: [ProjectId]) => null;
  start_over: (...values: [ProjectId]) => null;
  show_folder: (...values: [ProjectId]) => null;
  save_settings: (...values: [ProjectId, Settings]) => null;
  rename: (...values: [ProjectId, string]) => null;
  link: (...values: [ProjectId, string]) => null;
  move_project: (...values: [ProjectId, string | null]) => null;
  set_variable: (...values: [ProjectId, string, string, boolean]) => null;
  unset_variable: (...values: [ProjectId, string]) => null;
  import_variables: (...values: [ProjectId, boolean]) => Array<string>;
  log_in: (...values: [string, string]) => null;
  log_out: (...values: [string]) => null;
  domains: (...values: [ProjectId]) => Array<Domain>;
  add_domain: (...values: [ProjectId, string]) => null;
  remove_domain: (...values: [ProjectId, string]) => null;
  history: (...values: [ProjectId]) => Array<HistoryEntry>;
  list_changes: (...values: [ProjectId, DeploymentId | null, string, number]) => Sample<Change>;
  log_rows: (...values: [DeploymentId, number, number, string]) => Array<Row>;
  search_log: (...values: [DeploymentId, string, number]) => Matches;
  first_error: (...values: [DeploymentId]) => number | null;
  failure_excerpt: (...values: [DeploymentId]) => Array<Row>;
  log_text: (...values: [DeploymentId, number, number]) => string;
  save_log: (...values: [DeploymentId, string]) => boolean;
  app_log: (...values: [ProjectId, string | null]) => Array<RuntimeLine>;
}
