//! An app's variables, sealed with a key that is kept outside the database.

use std::collections::BTreeMap;

use bytes::Bytes;
use chacha20poly1305::{
    XChaCha20Poly1305, XNonce,
    aead::{Aead, Generate, Key, KeyInit, Payload},
};
use shiponce_protocol::{
    App, AppId, Code, Conflict, Hash, Problem, Result, Target, Variable, VariablesRequest,
    is_variable_name, limits,
};

use crate::{
    Store, apps,
    database::{Mode, Transaction, values},
};

pub(crate) struct Vault(XChaCha20Poly1305);

impl Vault {
    pub fn new_key() -> Bytes {
        Key::<XChaCha20Poly1305>::generate().to_vec().into()
    }

    pub fn new(key: &[u8]) -> Result<Self> {
        XChaCha20Poly1305::new_from_slice(key).map(Self).map_err(|_| {
            let message = "`variables.key` in the server's storage is damaged";
            Problem::new(Code::Io, message, "Put it back from a backup")
        })
    }

    /// The app and name are sealed in too, so that a value copied to another row does not open.
    fn seal(&self, app: AppId, name: &str, value: &str) -> Result<Vec<u8>> {
        let (nonce, place) = (XNonce::generate(), format!("{app} {name}"));
        let payload = Payload { msg: value.as_bytes(), aad: place.as_bytes() };
        Ok([&nonce[..], &self.0.encrypt(&nonce, payload).map_err(Problem::internal)?].concat())
    }

    fn unseal(&self, app: AppId, name: &str, sealed: &[u8]) -> Option<String> {
        let (nonce, msg) = sealed.split_first_chunk::<24>()?;
        let place = format!("{app} {name}");
        let value = self.0.decrypt(&XNonce::from(*nonce), Payload { msg, aad: place.as_bytes() });
        String::from_utf8(value.ok()?).ok()
    }
}

impl Store {
    pub async fn variables_for(
        &self,
        app: AppId,
        target: Target,
    ) -> Result<BTreeMap<String, String>> {
        self.transact(Mode::Glance, move |tx| Sealed::read(tx, app, target)?.open(&tx.store.vault))
            .await
    }

    pub async fn change_variables(
        &self,
        app: AppId,
        request: VariablesRequest,
    ) -> Result<Result<App, Conflict>> {
        request.set.iter().try_for_each(|(name, value)| check(name, value))?;
        self.transact(Mode::Write, move |tx| {
            if let Err(conflict) = apps::lock_or_create(tx, app, request.slug.as_ref())? {
                return Ok(Err(conflict));
            }
            for name in &request.unset {
                unset(tx, app, name)?;
            }
            for (name, value) in &request.set {
                set(tx, app, name, value, request.previews)?;
            }
            apps::revise(tx, app)?;
            let report = apps::report(tx, app)?;
            if report.variables.len() > limits::VARIABLES {
                let message = format!("An app can have at most {} variables", limits::VARIABLES);
                return Err(Problem::new(
                    Code::TooLarge,
                    message,
                    "Unset those that it does not use",
                ));
            }
            Ok(Ok(report))
        })
        .await
    }
}

fn check(name: &str, value: &str) -> Result<()> {
    let (message, hint) = if !is_variable_name(name) {
        // It is not repeated: a mistyped name is often a piece of a secret.
        ("A variable's name is not valid".into(), "Use letters, digits and _, as in API_KEY")
    } else if value.len() > limits::VARIABLE_BYTES {
        let limit = limits::VARIABLE_BYTES >> 10;
        (format!("The value of {name} is larger than {limit} KiB"), "Put it in a file")
    } else if value.contains('\0') {
        (format!("The value of {name} holds a NUL byte"), "Encode it as text, such as Base64")
    } else {
        return Ok(());
    };
    Err(Problem::new(Code::InvalidRequest, message, hint))
}

fn unset(tx: &mut Transaction, app: AppId, name: &String) -> Result<()> {
    let removed = is_variable_name(name)
        && tx
            .change("DELETE FROM variables WHERE app_id = ?1 AND name = ?2", &values![app, name])?
            == 1;
    removed.then_some(()).ok_or_else(|| {
        let message = format!("This app has no variable {name:?}");
        Problem::new(Code::NotFound, message, "Check the list of its variables. Case matters")
    })
}

fn set(tx: &mut Transaction, app: AppId, name: &String, value: &str, previews: bool) -> Result<()> {
    let before = tx.first(
        "SELECT sealed FROM variables WHERE app_id = ?1 AND name = ?2",
        &values![app, name],
    )?;
    // An equal value keeps its bytes, and so its digest: setting it again is no reason to rebuild.
    let sealed = match before.map(|mut row| row.next::<Vec<u8>>()).transpose()? {
        Some(sealed) if tx.store.vault.unseal(app, name, &sealed).as_deref() == Some(value) => {
            sealed
        }
        _ => tx.store.vault.seal(app, name, value)?,
    };
    tx.execute(
        "INSERT INTO variables (app_id, name, sealed, previews, changed_at)
         VALUES (?1, ?2, ?3, ?4, now_ms())
         ON CONFLICT (app_id, name) DO UPDATE SET sealed = ?3, previews = ?4, changed_at = now_ms()",
        &values![app, name, sealed, previews],
    )
}

pub(crate) fn list(tx: &mut Transaction, app: AppId) -> Result<Vec<Variable>> {
    let rows = tx.query(
        "SELECT name, previews, changed_at FROM variables WHERE app_id = ?1 ORDER BY name",
        &values![app],
    )?;
    rows.into_iter()
        .map(|mut row| {
            Ok(Variable { name: row.next()?, previews: row.next()?, changed_at: row.next()? })
        })
        .collect()
}

/// The variables that one target gets, as they are stored.
pub(crate) struct Sealed {
    app: AppId,
    values: BTreeMap<String, Vec<u8>>,
}

impl Sealed {
    pub fn read(tx: &mut Transaction, app: AppId, target: Target) -> Result<Self> {
        let rows = tx.query(
            "SELECT name, sealed FROM variables WHERE app_id = ?1 AND previews >= ?2",
            &values![app, target == Target::Preview],
        )?;
        let values = rows.into_iter().map(|mut row| Ok((row.next()?, row.next()?)));
        Ok(Self { app, values: values.collect::<Result<_>>()? })
    }

    /// Changes whenever a variable does. It reveals nothing of any value.
    pub fn digest(&self) -> Hash {
        let encoded = postcard::to_stdvec(&self.values).expect("plain data encodes");
        Hash(blake3::hash(&encoded).into())
    }

    pub fn open(&self, vault: &Vault) -> Result<BTreeMap<String, String>> {
        let unseal = |(name, sealed): (&String, &Vec<u8>)| {
            let value = vault.unseal(self.app, name, sealed).ok_or_else(|| {
                Problem::new(
                    Code::InvalidRequest,
                    format!("The variable {name} was sealed with another key than this server has"),
                    "Put back the server's `variables.key`, or set the variable again",
                )
            })?;
            Ok((name.clone(), value))
        };
        self.values.iter().map(unseal).collect()
    }
}
