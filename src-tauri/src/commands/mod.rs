//! What a page can ask for. Each command is a plain function, and is listed once, here.

mod deployments;
mod domains;
mod logs;
mod presses;
mod projects;
mod window;

use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use shiponce_protocol::{Problem, Result};
use tauri::{State, Window};

use crate::{desk::Desk, feed::Session};

/// The window that asks.
type Caller = Arc<Session>;

macro_rules! commands {
    ($($module:ident: $($name:ident),+;)+) => {
        async fn dispatch(caller: Caller, name: &str, arguments: Value) -> Result<Value> {
            match name {
                $($(stringify!($name) => run($module::$name, caller, arguments).await,)+)+
                _ => Err(Problem::internal(format!("there is no command {name}"))),
            }
        }

        #[cfg(test)]
        pub fn declare(bindings: &mut crate::bindings::Bindings) {
            $($(bindings.command(stringify!($name), $module::$name);)+)+
        }
    };
}

commands! {
    window: next_frame, show_project, show_log, new_window, close_window, quit, open_link, dismiss;
    presses: press, roll_back, promote, unpublish, retry, discard, cancel;
    projects: add_project, remove_project, locate, start_over, show_folder, save_settings, rename,
        link, move_project, set_variable, unset_variable, import_variables, log_in, log_out;
    domains: domains, add_domain, remove_domain;
    deployments: history, list_changes;
    logs: log_rows, search_log, first_error, failure_excerpt, log_text, save_log, app_log;
}

#[tauri::command]
pub async fn call(
    window: Window,
    desk: State<'_, Arc<Desk>>,
    name: String,
    values: Value,
) -> Result<Value> {
    let caller = desk.sessions().get(window.label()).cloned();
    dispatch(caller.ok_or_else(|| Problem::internal("the window has closed"))?, &name, values).await
}

async fn run<Arguments: DeserializeOwned>(
    command: impl Command<Arguments>,
    caller: Caller,
    values: Value,
) -> Result<Value> {
    let arguments = serde_json::from_value(values).map_err(Problem::internal)?;
    serde_json::to_value(command.run(caller, arguments).await?).map_err(Problem::internal)
}

/// An async function of a [`Caller`] and further arguments, which travel as one JSON array.
pub trait Command<Arguments> {
    type Reply: Serialize;

    fn run(self, caller: Caller, arguments: Arguments)
    -> impl Future<Output = Result<Self::Reply>>;
}

macro_rules! command_taking {
    ($arguments:ty, $pattern:pat, $($value:ident: $type:ident),*) => {
        impl<Function, Work, Reply: Serialize, $($type),*> Command<$arguments> for Function
        where
            Function: FnOnce(Caller, $($type),*) -> Work,
            Work: Future<Output = Result<Reply>>,
        {
            type Reply = Reply;

            fn run(self, caller: Caller, $pattern: $arguments) -> impl Future<Output = Result<Reply>> {
                self(caller, $($value),*)
            }
        }
    };
}

command_taking!([(); 0], _,);
command_taking!((A,), (a,), a: A);
command_taking!((A, B), (a, b), a: A, b: B);
command_taking!((A, B, C), (a, b, c), a: A, b: B, c: C);
command_taking!((A, B, C, D), (a, b, c, d), a: A, b: B, c: C, d: D);
