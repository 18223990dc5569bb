//! Custom domains and tokens. Like all management, they need the server now and never queue.

use reqwest::{Method, Url};
use shiponce_protocol::{
    App, Code, Domain, DomainName, NewToken, Problem, ProjectId, Result, Scope, Slug, Token,
    TokenRequest,
};

use crate::{Workspace, remote::Remote};

impl Workspace {
    /// Each call checks DNS afresh.
    pub async fn domains(&self, id: ProjectId) -> Result<Vec<Domain>> {
        if !self.project(id)?.has_app {
            return Ok(Vec::new());
        }
        let (remote, path) = self.domains_of(id).await?;
        Ok(remote.json(remote.get(&path)).await?)
    }

    pub async fn add_domain(&self, id: ProjectId, name: &str) -> Result<Domain> {
        let name: DomainName = name.parse()?;
        let (remote, path) = self.domains_of(id).await?;
        Ok(remote.json(remote.request(Method::PUT, &format!("{path}/{name}"))).await?)
    }

    pub async fn remove_domain(&self, id: ProjectId, name: &str) -> Result<()> {
        let name: DomainName = name.parse()?;
        let (remote, path) = self.domains_of(id).await?;
        Ok(remote.call(remote.request(Method::DELETE, &format!("{path}/{name}"))).await?)
    }

    async fn domains_of(&self, id: ProjectId) -> Result<(Remote, String)> {
        if !self.project(id)?.has_app {
            let hint = "Publish it first, or link it to an app";
            return Err(Problem::new(Code::NotFound, "This project has no app yet", hint));
        }
        let (project, server) = self.placed(id)?;
        Ok((self.reach(&server).await?, format!("apps/{}/domains", project.app)))
    }

    /// The tokens of `server` or, with none, of the server that new projects go to. Also returns
    /// the apps, since tokens name them by ID.
    pub async fn tokens(&self, server: Option<&str>) -> Result<(Vec<Token>, Vec<App>)> {
        let remote = self.reach_named(server).await?;
        Ok((remote.json(remote.get("tokens")).await?, remote.json(remote.get("apps")).await?))
    }

    /// With no `apps`, it is for all of them.
    pub async fn create_token(
        &self,
        server: Option<&str>,
        name: String,
        scope: Scope,
        apps: &[Slug],
    ) -> Result<NewToken> {
        let remote = self.reach_named(server).await?;
        let mut ids = Vec::new();
        for slug in apps {
            let found: Vec<App> = remote.json(remote.get("apps").query(&[("slug", slug)])).await?;
            ids.push(found.first().map(|app| app.id).ok_or_else(|| {
                let message = format!("There is no app named \"{slug}\" on {}", remote.server);
                Problem::new(Code::NotFound, message, "Check the name, or publish the app first")
            })?);
        }
        let request = TokenRequest { name, scope, apps: (!ids.is_empty()).then_some(ids) };
        Ok(remote.json(remote.post("tokens").json(&request)).await?)
    }

    pub async fn revoke_token(&self, server: Option<&str>, name: &str) -> Result<()> {
        let remote = self.reach_named(server).await?;
        // The name is one segment of the path, whatever it holds.
        let mut url = Url::parse("http://localhost/tokens").expect("it is a URL");
        url.path_segments_mut().expect("it has a path").push(name);
        Ok(remote.call(remote.request(Method::DELETE, &url.path()[1..])).await?)
    }

    async fn reach_named(&self, server: Option<&str>) -> Result<Remote> {
        let server = match server {
            Some(url) => url.parse()?,
            None => self.mirror.read(|db| self.default_server(db))?,
        };
        self.choose_server(&server)?;
        Ok(self.reach(&server).await?)
    }
}
