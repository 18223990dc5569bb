//! An app's row: its name, its lock, and what is reported of it.

use shiponce_protocol::{App, AppId, Code, Conflict, DeploymentId, Problem, Result, Slug, Status};

use crate::{
    Change, Store, content,
    database::{Mode, Transaction, values},
    deployments, variables,
};

/// An app's row, read under its lock.
pub(crate) struct Standing {
    pub id: AppId,
    pub slug: Slug,
    pub claim: Option<DeploymentId>,
    /// How long the claim's holder has been silent, in milliseconds.
    pub silent_for: Option<i64>,
    pub live: Option<DeploymentId>,
    pub last_change: Option<DeploymentId>,
    pub live_press: i64,
    pub live_in_doubt: bool,
}

impl Store {
    pub async fn app(&self, id: AppId) -> Result<App> {
        self.transact(Mode::Read, move |tx| report(tx, id)).await
    }

    /// Every app or, given a slug, the one that has it.
    pub async fn apps(&self, slug: Option<Slug>) -> Result<Vec<App>> {
        self.transact(Mode::Read, move |tx| {
            let ids = match slug {
                Some(slug) => holder_of(tx, &slug)?.into_iter().collect(),
                None => tx.column("SELECT id FROM apps ORDER BY slug", &[])?,
            };
            ids.into_iter().map(|id| report(tx, id)).collect()
        })
        .await
    }

    /// Gives an app its link name, making the app if it is new.
    pub async fn name_app(&self, id: AppId, slug: Slug) -> Result<Result<App, Conflict>> {
        match self.try_to_name(id, slug.clone()).await {
            // Two apps met on the slug's index. The second look sees which of them has it.
            Err(problem) if problem.code == Code::Unreachable => self.try_to_name(id, slug).await,
            named => named,
        }
    }

    async fn try_to_name(&self, id: AppId, slug: Slug) -> Result<Result<App, Conflict>> {
        self.transact(Mode::Write, move |tx| {
            if let Err(conflict) = lock_or_create(tx, id, Some(&slug))? {
                return Ok(Err(conflict));
            }
            if holder_of(tx, &slug)?.is_some_and(|holder| holder != id) {
                return Ok(Err(slug_taken(tx, &slug)?));
            }
            tx.changes_routes();
            tx.execute("UPDATE apps SET slug = ?2 WHERE id = ?1", &values![id, slug])?;
            revise(tx, id)?;
            report(tx, id).map(Ok)
        })
        .await
    }
}

/// Given a slug, makes the app if it is new. That is a conflict if another app has the slug.
pub(crate) fn lock_or_create(
    tx: &mut Transaction,
    id: AppId,
    slug: Option<&Slug>,
) -> Result<Result<Standing, Conflict>> {
    if let Some(standing) = try_lock(tx, id)? {
        return Ok(Ok(standing));
    }
    let slug = slug.ok_or_else(|| not_found(id))?;
    // With no conflict target this yields on either index. Two first publishes of one app can meet
    // on the slug's, so what counts is whether the app exists afterwards.
    let created = tx.change(
        "INSERT INTO apps (id, slug, revision) VALUES (?1, ?2, now_ms()) ON CONFLICT DO NOTHING",
        &values![id, slug],
    )?;
    if created == 1 {
        // A collection can't see this row yet, so it is not held back by its lock.
        content::touch(tx, id)?;
        tx.changes_routes();
        tx.announce(Change::App(id));
    }
    match try_lock(tx, id)? {
        Some(standing) => Ok(Ok(standing)),
        None => slug_taken(tx, slug).map(Err),
    }
}

fn holder_of(tx: &mut Transaction, slug: &Slug) -> Result<Option<AppId>> {
    let row = tx.first("SELECT id FROM apps WHERE slug = ?1", &values![slug])?;
    row.map(|mut row| row.next()).transpose()
}

fn slug_taken(tx: &mut Transaction, slug: &Slug) -> Result<Conflict> {
    let mut number = 2;
    while holder_of(tx, &slug.numbered(number))?.is_some() {
        number += 1;
    }
    Ok(Conflict::SlugTaken { slug: slug.clone(), suggestion: slug.numbered(number) })
}

pub(crate) fn lock(tx: &mut Transaction, id: AppId) -> Result<Standing> {
    try_lock(tx, id)?.ok_or_else(|| not_found(id))
}

/// Takes the row's lock with a write that changes nothing, which both databases understand.
pub(crate) fn try_lock(tx: &mut Transaction, id: AppId) -> Result<Option<Standing>> {
    let row = tx.first(
        "UPDATE apps SET revision = revision WHERE id = ?1 RETURNING slug, claim_id,
            now_ms() - heartbeat_at, live_id, last_change_id, live_press, live_in_doubt",
        &values![id],
    )?;
    let Some(mut row) = row else { return Ok(None) };
    Ok(Some(Standing {
        id,
        slug: row.next()?,
        claim: row.next()?,
        silent_for: row.next()?,
        live: row.next()?,
        last_change: row.next()?,
        live_press: row.next()?,
        live_in_doubt: row.next()?,
    }))
}

/// Marks the app as changed. Revisions keep up with the clock, so that they still grow after the
/// database is restored from a backup.
pub(crate) fn revise(tx: &mut Transaction, id: AppId) -> Result<()> {
    tx.announce(Change::App(id));
    tx.execute(
        "UPDATE apps SET revision = CASE WHEN revision < now_ms() THEN now_ms() ELSE revision + 1 END
         WHERE id = ?1",
        &values![id],
    )
}

macro_rules! select_app_with {
    ($deployment:literal) => {
        concat!(
            "SELECT a.slug, a.revision, a.last_change_id, d.id, ",
            deployments::columns!(),
            " FROM apps a LEFT JOIN deployments d ON d.id = a.",
            $deployment,
            " WHERE a.id = ?1"
        )
    };
}

/// All but the variables is read in one statement, and so at one moment in any mode.
pub(crate) fn report(tx: &mut Transaction, id: AppId) -> Result<App> {
    let sql = concat!(select_app_with!("live_id"), " UNION ALL ", select_app_with!("claim_id"));
    let (mut own, mut live, mut running) = (None::<(Slug, _, _)>, None, None);
    for mut row in tx.query(sql, &values![id])? {
        own = Some((row.next()?, row.next()?, row.next()?));
        if row.next::<Option<DeploymentId>>()?.is_some() {
            match deployments::read(tx, row)?.report {
                deployment if deployment.status == Status::Live => live = Some(deployment),
                deployment => running = Some(deployment),
            }
        }
    }
    let (slug, revision, last_change) = own.ok_or_else(|| not_found(id))?;
    let (url, variables) = (tx.store.config.links.to(&slug), variables::list(tx, id)?);
    Ok(App { id, slug, url, revision, live, running, last_change, variables })
}

pub(crate) fn not_found(id: AppId) -> Problem {
    Problem::new(Code::NotFound, format!("This server has no app {id}"), "Publish it first")
}
