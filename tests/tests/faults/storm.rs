//! The random users, the faults, and the record of what the users were told.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use fastrand::Rng;
use rustix::process::Signal;
use serde_json::Value;
use shiponce_tests::*;

const WORKSPACES: usize = 3;
const PACE: Duration = Duration::from_millis(40);
/// Past `--dead-after`.
const FREEZE: Duration = Duration::from_millis(2600);

pub struct User {
    pub home: Home,
    pub site: Site,
    pages: Vec<String>,
    /// Each command, with the page that it pressed, if it is a press.
    commands: Vec<(Running, Option<String>)>,
    /// The newest command that presses, and the mirror's count before it. Until that count grows,
    /// the command may not have read the folder.
    reading: Option<(u32, i64)>,
}

/// What one `publish` printed.
pub struct Told {
    pub user: usize,
    pub page: String,
    pub report: Value,
    /// What the link served just afterwards.
    pub served: Option<String>,
}

pub struct Storm {
    random: Rng,
    pub servers: Vec<Server>,
    proxy: Proxy,
    pub users: Vec<User>,
    /// Holds the lock that every build takes, and the file that tells of an overlap.
    pub scratch: Site,
    frozen: Vec<(u32, Instant)>,
    faults: Arc<AtomicU64>,
    pub presses: HashMap<String, usize>,
    pub told: Vec<Told>,
}

impl Storm {
    pub async fn new(seed: u64, servers: Vec<Server>) -> Self {
        let proxy = Proxy::before_all(&servers.iter().collect::<Vec<_>>()).await;
        let (scratch, mut users) = (Site::empty("scratch"), Vec::new());
        let folder = scratch.path().display();
        scratch.write(
            "build",
            format!(
                "exec 9>{folder}/lock; flock -n 9 || cat index.html >> {folder}/overlaps\n\
                 echo \"page=$(cat index.html)\"; sleep 0.15; ! grep -q broken index.html || exit 1\n\
                 mkdir dist; cp index.html dist"
            ),
        );
        for number in 0..WORKSPACES {
            let (home, site) = (Home::of(proxy.url()), Site::new("blog", "first"));
            site.build_with(&format!("sh {folder}/build"));
            home.json(&site, if number == 0 { &["publish"] } else { &["link", "blog"] }).await;
            users.push(User { home, site, pages: Vec::new(), commands: Vec::new(), reading: None });
        }
        let faults = Arc::new(AtomicU64::new(0));
        let (mut random, count) = (Rng::with_seed(seed ^ 0x5eed), faults.clone());
        proxy.rule(move |line| {
            let odds = if line.ends_with("/publish") { 16 } else { 40 };
            let fault = match random.u8(..odds) {
                0 => Fault::Reset,
                1 => Fault::DropReply,
                2 | 6 => Fault::Duplicate(Duration::from_millis(random.u64(..2000))),
                3 => Fault::Delay(Duration::from_millis(random.u64(..600))),
                4 => Fault::CutReply(random.u64(..900)),
                5 => Fault::Late(after(Duration::from_millis(random.u64(..1500)))),
                _ => return Fault::None,
            };
            count.fetch_add(1, Ordering::Relaxed);
            fault
        });
        let (random, presses) = (Rng::with_seed(seed), HashMap::from([("first".into(), 1)]));
        Self {
            random,
            servers,
            proxy,
            users,
            scratch,
            frozen: Vec::new(),
            faults,
            presses,
            told: Vec::new(),
        }
    }

    pub fn faults(&self) -> u64 {
        self.faults.load(Ordering::Relaxed)
    }

    pub async fn step(&mut self) {
        tokio::time::sleep(PACE).await;
        self.thaw(FREEZE);
        self.collect().await;
        let (who, which) =
            (self.random.usize(..WORKSPACES), self.random.usize(..self.servers.len()));
        let (roll, pick) = (self.random.u8(..200), self.random.usize(..));
        let user = &mut self.users[who];
        let command = user.commands.get(pick % user.commands.len().max(1)).map(|(it, _)| it.pid());
        let is_fault = match (roll, command) {
            (0..40, _) if user.commands.len() < 3 && !user.is_reading() => {
                let page = user.press(who, roll, pick);
                *self.presses.entry(page).or_default() += 1;
                false
            }
            (40..56, _) if user.commands.len() < 3 => {
                let name = ["sync", "sync", "sync", "status", "cancel", "discard"][pick % 6];
                user.commands.push((user.home.start(&user.site, &[name]), None));
                false
            }
            (56..62, Some(pid)) => {
                signal(pid, Signal::KILL);
                true
            }
            (62, Some(pid)) => self.freeze(pid),
            (63, _) => self.freeze(self.servers[which].pid()),
            (64..66, _) => {
                self.frozen.retain(|(pid, _)| *pid != self.servers[which].pid());
                self.servers[which].start().await;
                true
            }
            (66..70, _) => {
                self.proxy.cut();
                true
            }
            _ => false,
        };
        self.faults.fetch_add(is_fault.into(), Ordering::Relaxed);
    }

    fn freeze(&mut self, pid: u32) -> bool {
        signal(pid, Signal::STOP);
        self.frozen.push((pid, Instant::now()));
        true
    }

    fn thaw(&mut self, after: Duration) {
        for (pid, _) in self.frozen.extract_if(.., |(_, since)| since.elapsed() >= after) {
            signal(pid, Signal::CONT);
        }
    }

    async fn collect(&mut self) {
        let is_frozen = |server: &&Server| self.frozen.iter().any(|(pid, _)| *pid == server.pid());
        let link = self.servers.iter().find(|server| !is_frozen(server)).map(|it| it.link("blog"));
        for (who, user) in self.users.iter_mut().enumerate() {
            for (mut command, page) in std::mem::take(&mut user.commands) {
                let Some(run) = command.result() else {
                    user.commands.push((command, page));
                    continue;
                };
                assert!(
                    !run.stderr.contains("panicked") && !run.stderr.contains("locked"),
                    "{run:#?}"
                );
                if let (Some(page), Ok(report)) = (page, serde_json::from_str(&run.stdout)) {
                    let served = match &link {
                        Some(link) => Some(get(link).await.text()),
                        None => None,
                    };
                    self.told.push(Told { user: who, page, report, served });
                }
            }
        }
    }

    /// Ends the faults, and waits until every workspace has nothing left to send.
    pub async fn calm(&mut self) {
        self.proxy.mend();
        self.thaw(Duration::ZERO);
        until("the commands to end", async || {
            self.collect().await;
            self.users.iter().all(|user| user.commands.is_empty()).then_some(())
        })
        .await;
        for user in &self.users {
            let settled = async || {
                let run = user.home.run(&user.site, &["sync", "--json"]).await;
                let is_held = |it: &Value| it["error"]["code"] == "live_changed";
                run.json()["presses"].as_array().unwrap().iter().all(is_held).then_some(())
            };
            until("the outbox to settle", settled).await;
        }
        let is_idle =
            async || self.servers[0].api("/v1/apps").await[0]["running"].is_null().then_some(());
        until("the claim to be free", is_idle).await;
    }
}

impl User {
    fn press(&mut self, who: usize, roll: u8, pick: usize) -> String {
        let count = self.pages.len();
        let page = match roll {
            0..6 if count > 0 => self.pages[count - 1 - pick % count.min(3)].clone(),
            6..14 => format!("{who}-{count}-broken"),
            _ => format!("{who}-{count}-fine"),
        };
        self.site.edit(&page);
        self.pages.push(page.clone());
        let (before, detach) = (self.presses_made(), ["--detach"]);
        let arguments =
            [&["publish", "--json"], &detach[..usize::from(pick.is_multiple_of(5))]].concat();
        let command = self.home.start(&self.site, &arguments);
        self.reading = Some((command.pid(), before));
        self.commands.push((command, Some(page.clone())));
        page
    }

    fn is_reading(&self) -> bool {
        self.reading.is_some_and(|(pid, before)| is_alive(pid) && self.presses_made() == before)
    }

    fn presses_made(&self) -> i64 {
        let mirror =
            rusqlite::Connection::open(self.home.path().join("mirror/mirror.sqlite")).unwrap();
        mirror.query_row("SELECT sequence FROM workspace", [], |row| row.get(0)).unwrap()
    }
}

fn after(time: Duration) -> tokio::sync::watch::Receiver<bool> {
    let (tell, told) = tokio::sync::watch::channel(false);
    tokio::spawn(async move {
        tokio::time::sleep(time).await;
        tell.send_replace(true);
    });
    told
}
