//! The UI's TypeScript types, generated from the commands and all that they mention.

use std::{collections::BTreeMap, fmt::Write};

use ts_rs::{Config, TS, TypeVisitor};

use crate::{commands, windows::Boot};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/ui/src/bindings.ts");

pub struct Bindings {
    config: Config,
    declarations: BTreeMap<String, String>,
    commands: String,
}

impl Bindings {
    pub fn command<Arguments: TS + 'static, C: commands::Command<Arguments>>(
        &mut self,
        name: &str,
        _: C,
    ) where
        C::Reply: TS + 'static,
    {
        self.visit::<Arguments>();
        self.visit::<C::Reply>();
        let (arguments, reply) = (Arguments::name(&self.config), C::Reply::name(&self.config));
        writeln!(self.commands, "  {name}: (...values: {arguments}) => {reply};").unwrap();
    }
}

impl TypeVisitor for Bindings {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        T::visit_generics(self);
        if T::output_path().is_some() {
            let docs = T::docs().unwrap_or_default();
            let declaration = format!("{docs}export {}\n\n", T::decl(&self.config));
            if self.declarations.insert(T::ident(&self.config), declaration).is_some() {
                return;
            }
        }
        T::visit_dependencies(self);
    }
}

#[test]
fn typescript_types_are_current() {
    let config = Config::new().with_large_int("number");
    let mut bindings = Bindings { config, declarations: BTreeMap::new(), commands: String::new() };
    bindings.visit::<Boot>();
    commands::declare(&mut bindings);
    let remedy = "UPDATE_BINDINGS=1 cargo test -p shiponce-desktop";
    let text = format!(
        "// Generated from Rust by `{remedy}`.\n\n{}export interface Commands {{\n{}}}\n",
        bindings.declarations.into_values().collect::<String>(),
        bindings.commands,
    );
    let text: String = text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    if std::env::var_os("UPDATE_BINDINGS").is_some() {
        std::fs::write(FILE, &text).unwrap();
    }
    let saved = std::fs::read_to_string(FILE).unwrap();
    assert!(saved.lines().eq(text.lines()), "ui/src/bindings.ts is stale. Run `{remedy}`");
}
