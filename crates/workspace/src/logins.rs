//! Tokens: from the environment, the system's keychain or, where there is none, a private file.

use std::{collections::HashMap, fs, path::PathBuf};

use keyring::Entry;
use parking_lot::Mutex;
use shiponce_content::Kind;
use shiponce_protocol::{App, Code, Hash, Millis, PressId, Problem, ProjectId, Result};

use crate::{
    Workspace,
    home::{cannot, write_private},
    mirror::Db,
    now,
    press::{Hold, Stage},
    server::Server,
    view::ServerView,
};

pub const SERVER_VARIABLE: &str = "SHIPONCE_SERVER";
pub const TOKEN_VARIABLE: &str = "SHIPONCE_TOKEN";

pub struct Logins {
    /// The server that the environment names.
    pub server: Option<Server>,
    token: Option<String>,
    /// By the time of the login, so that another process's new login is noticed.
    read: Mutex<HashMap<(Server, Millis), String>>,
    /// Why this process can't follow another's press, for each that it can't.
    pub refusals: Mutex<HashMap<PressId, Problem>>,
}

impl Logins {
    pub fn from_environment() -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let named = |problem: Problem| Problem {
            message: format!("{SERVER_VARIABLE}: {}", problem.message),
            ..problem
        };
        Ok(Self {
            server: variable(SERVER_VARIABLE).map(|url| url.parse()).transpose().map_err(named)?,
            token: variable(TOKEN_VARIABLE).map(|token| checked(&token)).transpose()?,
            read: Mutex::default(),
            refusals: Mutex::default(),
        })
    }

    pub fn token_mark(&self) -> Option<Hash> {
        self.token.as_ref().map(|token| Kind::Chunk.hash(token.as_bytes()))
    }
}

fn checked(token: &str) -> Result<String> {
    let token = token.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        let message = "The token is empty, or holds a space or an unusual character";
        return Err(Problem::new(Code::InvalidRequest, message, "Copy it again, whole and alone"));
    }
    Ok(token.into())
}

impl Workspace {
    /// Tries the token, keeps it, and sends what was waiting for it. New projects then use this server.
    pub async fn login(&self, url: &str, token: &str) -> Result<String> {
        let (server, token) = (url.parse::<Server>()?, checked(token)?);
        let url = server.url().map(str::to_owned).ok_or_else(|| {
            Problem::new(Code::InvalidRequest, "The local server needs no login", "Just publish")
        })?;
        let remote = self.remote(&server, url.clone(), token.clone());
        remote.json::<Vec<App>>(remote.get("apps")).await?;
        self.blocking(move |workspace| {
            workspace.forget_token(&server)?;
            if workspace.keychain(&server).and_then(|entry| entry.set_password(&token)).is_err() {
                write_private(&workspace.token_file(&server), token.as_bytes())?;
            }
            workspace.mirror.write_durably(|db| db.set_login(&server, Some(now())))?;
            workspace.resume(|press| {
                press.server == server
                    && matches!(press.state.stage, Stage::Held { hold: Hold::LoginNeeded { .. } })
            })
        })
        .await?;
        Ok(url)
    }

    /// Says whether there was a login. Projects stay with the server.
    pub fn logout(&self, url: &str) -> Result<bool> {
        let server = url.parse::<Server>()?;
        let was_in = self.mirror.read(|db| logged_in_at(db, &server))?.is_some();
        if was_in {
            // The keychain's client blocks on a runtime of its own, which can't be nested in ours.
            std::thread::scope(|scope| scope.spawn(|| self.forget_token(&server)).join())
                .map_err(|_| Problem::internal("the keychain failed"))??;
            self.mirror.write_durably(|db| db.set_login(&server, None))?;
        }
        Ok(was_in)
    }

    /// The local server, then the one that the environment names, then the logins, newest first.
    pub fn servers(&self) -> Result<Vec<ServerView>> {
        self.mirror.read(|db| {
            let mut servers = vec![Server::local()];
            let logins = db.logins()?.into_iter().map(|(server, _)| server);
            for server in self.logins.server.clone().into_iter().chain(logins) {
                if !servers.contains(&server) {
                    servers.push(server);
                }
            }
            servers.iter().map(|server| ServerView::of(db, server)).collect()
        })
    }

    /// Where a project goes that has no server yet.
    pub(crate) fn default_server(&self, db: &Db) -> Result<Server> {
        let login = db.logins()?.into_iter().next().map(|(server, _)| server);
        Ok(self.logins.server.clone().or(login).unwrap_or_else(Server::local))
    }

    /// A command acts on this server, so a token in the environment with no server beside it is
    /// meant for this one. That is remembered, for whoever sends the press later with that token.
    pub(crate) fn choose_server(&self, server: &Server) -> Result<()> {
        match self.pairing(server).filter(|file| server.url().is_some() && !file.exists()) {
            Some(file) => write_private(&file, b""),
            None => Ok(()),
        }
    }

    /// Says that the person has turned to this project.
    pub fn act_on(&self, project: ProjectId) -> Result<ProjectId> {
        self.choose_server(&self.placed(project)?.1).map(|()| project)
    }

    fn pairing(&self, server: &Server) -> Option<PathBuf> {
        let token = self.logins.token.as_ref().filter(|_| self.logins.server.is_none())?;
        let name = Kind::Chunk.hash(format!("{server} {token}").as_bytes());
        Some(self.home.join(format!("logins/{name}.paired")))
    }

    /// The environment's token goes only to the server named beside it, or chosen with it.
    pub(crate) fn token(&self, server: &Server) -> Result<String> {
        let Logins { server: named, token, .. } = &self.logins;
        let given = |applies: bool| token.clone().filter(|_| applies);
        let found = match given(named.as_ref() == Some(server)) {
            Some(token) => Some(token),
            None => self
                .kept_token(server)?
                .or_else(|| given(self.pairing(server).is_some_and(|it| it.exists()))),
        };
        found.ok_or_else(|| {
            let message = format!("You are not logged in to {server}");
            Problem::new(Code::Unauthorized, message, "Log in with a token from that server")
        })
    }

    fn kept_token(&self, server: &Server) -> Result<Option<String>> {
        let Some(at) = self.mirror.read(|db| logged_in_at(db, server))? else { return Ok(None) };
        let mut read = self.logins.read.lock();
        let token = (read.get(&(server.clone(), at)).cloned())
            .or_else(|| fs::read_to_string(self.token_file(server)).ok())
            .or_else(|| self.keychain(server).and_then(|entry| entry.get_password()).ok());
        read.extend(token.clone().map(|token| ((server.clone(), at), token)));
        Ok(token)
    }

    fn forget_token(&self, server: &Server) -> Result<()> {
        let file = self.token_file(server);
        let _ = self.keychain(server).and_then(|entry| entry.delete_credential());
        match fs::remove_file(&file) {
            Err(error) if file.exists() => Err(cannot("remove", &file, &error)),
            _ => Ok(()),
        }
    }

    fn keychain(&self, server: &Server) -> keyring::Result<Entry> {
        Entry::new("Shiponce", &format!("{server} {}", self.mirror.id))
    }

    fn token_file(&self, server: &Server) -> PathBuf {
        self.home.join("logins").join(Kind::Chunk.hash(server.key().as_bytes()).to_string())
    }
}

pub fn logged_in_at(db: &Db, server: &Server) -> Result<Option<Millis>> {
    Ok(db.logins()?.into_iter().find(|(known, _)| known == server).map(|(_, at)| at))
}
