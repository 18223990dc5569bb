//! What a command may see of the server's own environment.

use std::{collections::BTreeMap, ffi::OsString, sync::LazyLock};

use crate::log::forms::{names_a_credential, password_in_url};

/// What any program needs, and what leads it through a proxy and to a private authority.
const NAMES: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "TMPDIR",
    "TZ",
    "LANG",
    "LANGUAGE",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NIX_SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "NODE_USE_SYSTEM_CA",
    "NODE_USE_ENV_PROXY",
    "DENO_CERT",
    "DENO_DIR",
    "GOPATH",
    "GOROOT",
    "GOPROXY",
    "GOSUMDB",
    "GONOSUMDB",
    "GOPRIVATE",
    "GOFLAGS",
    "GOMODCACHE",
    "JAVA_HOME",
    "GEM_HOME",
    "GEM_PATH",
    "N_PREFIX",
    "PYTHONUSERBASE",
    "SDKROOT",
    "DEVELOPER_DIR",
    "PKG_CONFIG_PATH",
    "NIX_PATH",
    "NIX_LD",
    "SYSTEMROOT",
    "SYSTEMDRIVE",
    "COMSPEC",
    "PATHEXT",
    "TEMP",
    "TMP",
    "USERPROFILE",
    "APPDATA",
    "LOCALAPPDATA",
    "PROGRAMFILES",
    "PROGRAMDATA",
];

/// The settings of package managers, which name mirrors, and those of version managers.
const PREFIXES: &[&str] = &[
    "NPM_CONFIG_",
    "YARN_",
    "PNPM_",
    "COREPACK_",
    "BUN_",
    "PIP_",
    "UV_",
    "POETRY_",
    "CARGO_HTTP_",
    "CARGO_HOME",
    "BUNDLE_MIRROR",
    "NVM_",
    "FNM_",
    "VOLTA_",
    "ASDF_",
    "MISE_",
    "PYENV_",
    "RBENV_",
    "NODENV_",
    "RUSTUP_",
    "HOMEBREW_",
    "LC_",
    "XDG_CACHE_",
    "XDG_CONFIG_",
    "XDG_DATA_",
];

/// Set by `npm run`, for the project that started the server and not for the one being built.
const OF_ANOTHER_PROJECT: &[&str] = &["NPM_CONFIG_LOCAL_PREFIX", "NPM_CONFIG_USER_AGENT"];

const PROXIES: &[&str] = &["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];

/// Where package managers keep downloads, as folders in the app's cache.
pub const DOWNLOAD_CACHES: &[(&str, &str)] = &[
    ("XDG_CACHE_HOME", ""),
    ("npm_config_cache", "npm"),
    ("YARN_CACHE_FOLDER", "yarn"),
    ("BUN_INSTALL_CACHE_DIR", "bun"),
    ("PIP_CACHE_DIR", "pip"),
    ("UV_CACHE_DIR", "uv"),
    ("HUGO_CACHEDIR", "hugo"),
];

/// How far a command is trusted with the server's environment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// Settings that tools need, but no credential.
    Settings,
    /// Also the credentials of package managers, which are the user's own.
    OwnSettings,
    /// All that the user's own terminal has.
    Logins,
}

impl Trust {
    fn allows(self, name: &str) -> bool {
        let name = &*name.to_ascii_uppercase();
        let is_setting = NAMES.contains(&name)
            || PROXIES.contains(&name)
            || PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        let is_allowed = match self {
            Self::Settings => is_setting && !names_a_credential(name),
            Self::OwnSettings => is_setting,
            Self::Logins => !name.starts_with("SHIPONCE_"),
        };
        is_allowed && !OF_ANOTHER_PROJECT.contains(&name)
    }

    pub fn inherit(self) -> BTreeMap<OsString, OsString> {
        let allowed = |name: &OsString| name.to_str().is_some_and(|name| self.allows(name));
        std::env::vars_os().filter(|(name, _)| allowed(name)).collect()
    }
}

/// Credentials that a command may inherit, and so may print.
pub fn credentials_of_this_process() -> &'static BTreeMap<String, String> {
    static CREDENTIALS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
        let credential = |(name, value): (OsString, OsString)| {
            let (name, value) = (name.into_string().ok()?, value.into_string().ok()?);
            // Such a name often holds the path of a credential, or a setting about one.
            let is_one = names_a_credential(&name) && value.len() >= 8 && !value.starts_with('/');
            let secret = if is_one { &value } else { password_in_url(&value)? };
            Some((name, secret.to_owned()))
        };
        Trust::Logins.inherit().into_iter().filter_map(credential).collect()
    });
    &CREDENTIALS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_level_of_trust_sees_only_its_own_share() {
        let levels = [Trust::Settings, Trust::OwnSettings, Trust::Logins];
        for (name, expected) in [
            ("https_proxy", [true, true, true]),
            ("npm_config_registry", [true, true, true]),
            ("NODE_EXTRA_CA_CERTS", [true, true, true]),
            ("VOLTA_HOME", [true, true, true]),
            ("YARN_NPM_AUTH_TOKEN", [false, true, true]),
            ("SSH_AUTH_SOCK", [false, false, true]),
            ("AWS_SECRET_ACCESS_KEY", [false, false, true]),
            ("DATABASE_URL", [false, false, true]),
            ("SHIPONCE_ADMIN_TOKEN", [false, false, false]),
        ] {
            assert_eq!(levels.map(|trust| trust.allows(name)), expected, "{name}");
        }
    }
}
