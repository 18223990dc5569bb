//! Claims a second on PostgreSQL with syncing on, through HTTP, beside `pgbench`.
//!
//! The peer's script is made from PostgreSQL's log of one real press, so it has the server's own
//! statements. It leaves out the read-only transactions, which the server's figure includes.

use std::{collections::HashMap, fs, process::Command};

use serde_json::{Value, json};
use shiponce_protocol::AppId;
use shiponce_tests::{
    postgres::{Postgres, program, sql},
    raw::{Api, Packed},
    *,
};

use crate::measure::*;

const CLIENTS: usize = 16;
const SECONDS: u64 = 5;

pub async fn run() {
    let postgres = Postgres::start_with(
        "logging_collector = on\nlog_destination = jsonlog\nlog_filename = all",
    );
    compare(&postgres, "Claims won and carried to live", Packed::page("page"), 202).await;
    compare(&postgres, "Claims tried while a build runs", Packed::built("page", "sleep 120"), 409)
        .await;
}

/// Each client presses for an app of its own, and expects `status`.
async fn compare(postgres: &Postgres, work: &str, site: Packed, status: u16) {
    let url = postgres.new_database();
    let mut server =
        Server::started(&["--database", &url, "--keep", "1000000", "--max-builds", "1"]).await;
    let (api, apps) = (server.raw(), [(); CLIENTS].map(|()| AppId::random()));
    let mut first = Vec::new();
    for app in apps {
        let id = api.publish(app, &app.to_string(), &site, json!({})).await.deployment().to_owned();
        if status == 202 {
            api.end_of(&id).await;
        }
        first.push(id);
    }

    let log = postgres.folder.join("log/all.json");
    let set_logging = |what: &str| {
        sql(&url, &format!("ALTER SYSTEM SET log_statement = '{what}'"));
        sql(&url, "SELECT pg_reload_conf(), pg_sleep(1)");
    };
    sql(&url, "SELECT pg_sleep(1)");
    let before = fs::read(&log).unwrap_or_default().len();
    set_logging("all");
    press(&api, apps[0], &site, status).await;
    set_logging("none");
    let logged = fs::read_to_string(&log).unwrap().split_off(before);

    let ours = wrk(&server, &apps, &site, status);
    // The peer needs every claim free in the one case, and every claim held in the other.
    if status == 202 {
        server.stop().await;
    }
    server.kill();
    let theirs = pgbench(&url, &write_transactions(&logged), &apps[0].to_string(), &first[0]);
    row(work, ours, &format!("a second   pgbench: {theirs:.0}, ratio {:.2}", ours / theirs));
}

async fn press(api: &Api, app: AppId, site: &Packed, status: u16) {
    let body = json!({"slug": app, "snapshot": site.id, "rebuild": true});
    let answer = api.call(&format!("POST /v1/apps/{app}/publish"), body).await;
    assert_eq!(answer.status, status, "{answer:?}");
    if status == 202 {
        assert!(api.end_of(answer.deployment()).await.deployment.error.is_none());
    }
}

/// The same presses as [`press`], from a client that leaves the cores to the server.
fn wrk(server: &Server, apps: &[AppId], site: &Packed, status: u16) -> f64 {
    let script = Site::empty("wrk");
    let apps: Vec<_> = apps.iter().map(|app| format!("'{app}'")).collect();
    script.write(
        "press.lua",
        format!(
            r#"local apps, threads = {{ {} }}, {{}}
        count = 0
        wrk.headers.Authorization = 'Bearer {TOKEN}'
        function setup(thread) table.insert(threads, thread); thread:set('app', apps[#threads]) end
        function request()
          if running then return wrk.format('GET', '/v1/deployments/' .. running .. '/log') end
          local body = '{{"slug": "any", "snapshot": "{}", "rebuild": true}}'
          return wrk.format('POST', '/v1/apps/' .. app .. '/publish', nil, body)
        end
        function response(status, headers, body)
          assert(running and body:find('"status":"live"') or status == {status}, body)
          running = status == 202 and body:match('"deployment_id":"(.-)"')
          if not running then count = count + 1 end
        end
        function done(summary)
          for _, thread in ipairs(threads) do count = count + thread:get('count') end
          print('rate ' .. count / summary.duration * 1e6)
        end"#,
            apps.join(", "),
            site.id
        ),
    );
    let options =
        format!("-t{CLIENTS} -c{CLIENTS} -d{SECONDS}s --timeout 30s -s press.lua {}", server.url());
    figure(Command::new("wrk").args(options.split(' ')).current_dir(&script), "rate ")
}

/// The number that a command prints after `label`.
fn figure(command: &mut Command, label: &str) -> f64 {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout).unwrap();
    report.split(label).nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

/// Each statement with its parameters as SQL literals, one transaction after another.
fn write_transactions(log: &str) -> Vec<(String, Vec<String>)> {
    let (mut open, mut all) = (HashMap::<u64, Vec<_>>::new(), Vec::new());
    for entry in log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let Some((_, text)) = entry["message"].as_str().unwrap().split_once(": ") else { continue };
        let detail = entry["detail"].as_str().unwrap_or_default().split(", $");
        let values: Vec<String> =
            detail.filter_map(|it| Some(it.split_once(" = ")?.1.into())).collect();
        let pid = entry["pid"].as_u64().unwrap();
        if text.starts_with("BEGIN") && !text.contains("READ ONLY") {
            open.insert(pid, Vec::new());
        }
        if let Some(statements) = open.get_mut(&pid) {
            statements.extend(text.split(';').map(|part| (part.to_owned(), values.clone())));
        }
        if text.ends_with("COMMIT") {
            all.extend(open.remove(&pid).unwrap_or_default());
        }
    }
    all
}

/// Each client takes an app of its own in place of the sample's, and makes up the new IDs.
fn pgbench(url: &str, statements: &[(String, Vec<String>)], app: &str, held: &str) -> f64 {
    assert!(statements.iter().any(|(text, _)| text.contains("SET claim_id = $2")));
    let mut script = String::from(
        "\\if :ready = 0\n\
         SELECT id AS app, COALESCE(claim_id, live_id) AS held, 1 AS ready FROM apps \
         ORDER BY id OFFSET :client_id LIMIT 1 \\gset\n\
         \\endif\n\\set new random(1, 1000000000000000)\n",
    );
    let mut command = Command::new(program("pgbench"));
    for (index, (text, values)) in statements.iter().enumerate() {
        let mut text = text.clone();
        for (place, value) in values.iter().enumerate().rev() {
            let variable = match value.trim_matches('\'') {
                "NULL" => "NULL".into(),
                value if value == app => ":app".into(),
                value if value == held => ":held".into(),
                value if value.parse::<AppId>().is_ok() => ":new".into(),
                value => {
                    command.arg(format!("--define=p{index}_{place}={value}"));
                    format!(":p{index}_{place}")
                }
            };
            text = text.replace(&format!("${}", place + 1), &variable);
        }
        script += &format!("{text};\n");
    }
    let file = Site::empty("pgbench");
    file.write("script", script);
    let options =
        format!("-n -M prepared -f script -D ready=0 -j 2 -c {CLIENTS} -T {SECONDS} {url}");
    figure(command.args(options.split(' ')).current_dir(&file), "tps = ")
}
