//! One window, used as a person uses it: by the names and roles of what it shows.

use std::{fs, path::Path, rc::Rc, sync::LazyLock};

use fantoccini::{Client, Locator, elements::Element, key::Key, wd::WindowHandle};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::Screen;
use crate::{PATIENCE, within};

pub const STATUS: &str = "[role=status]";
/// The status, with its times, cautions and buttons.
pub const STATE: &str = "[aria-label=State]";
pub const LOG: &str = "[role=log]";
pub const ALERT: &str = "[role=alert]";

/// While a dialog is open, nothing else can be used.
const USABLE: &str = "(//dialog[@open] | /html[not(//dialog[@open])])";
const SIZES: [(&str, u32, u32); 2] = [("narrow", 640, 480), ("wide", 1080, 720)];

#[derive(Clone)]
pub struct Window {
    pub(super) client: Client,
    pub(super) handle: WindowHandle,
    pub(super) screen: Rc<Screen>,
}

impl Window {
    async fn client(&self) -> &Client {
        if self.client.window().await.ok().as_ref() != Some(&self.handle) {
            self.client.switch_to_window(self.handle.clone()).await.unwrap();
        }
        &self.client
    }

    /// Runs the body of an async function in the page.
    pub async fn run(&self, body: &str, arguments: &[Value]) -> Value {
        let script = format!("return (async (...values) => {{ {body} }})(...arguments)");
        let running = async { self.client().await.execute(&script, arguments.to_vec()).await };
        timeout(PATIENCE, running).await.expect("the window answers").unwrap()
    }

    /// The text of all that the selector matches.
    pub async fn text(&self, selector: &str) -> String {
        let body = "return [...document.querySelectorAll(values[0])].map((it) => it.innerText)";
        let texts = self.run(&format!("{body}.join('\\n')"), &[json!(selector)]).await;
        texts.as_str().unwrap().to_owned()
    }

    pub async fn count(&self, selector: &str) -> u64 {
        let body = "return document.querySelectorAll(values[0]).length";
        self.run(body, &[json!(selector)]).await.as_u64().unwrap()
    }

    pub async fn until<T>(&self, what: &str, look: impl AsyncFnMut() -> Option<T>) -> T {
        match timeout(PATIENCE * 2, within(PATIENCE, look)).await.ok().flatten() {
            Some(found) => found,
            None => {
                panic!("Waited in vain for {what}. The window shows:\n{}", self.text("body").await)
            }
        }
    }

    pub async fn sees(&self, selector: &str, text: &str) {
        let look = async || self.text(selector).await.contains(text).then_some(());
        self.until(&format!("{text:?} in {selector}"), look).await;
    }

    pub async fn stops_seeing(&self, selector: &str, text: &str) {
        let look = async || (!self.text(selector).await.contains(text)).then_some(());
        self.until(&format!("{text:?} to leave {selector}"), look).await;
    }

    /// Waits for the state in a word or two.
    pub async fn says(&self, headline: &str) {
        let look =
            async || (self.text(STATUS).await.lines().next() == Some(headline)).then_some(());
        self.until(&format!("the state {headline:?}"), look).await;
    }

    /// Keeps the text of every alert that the page draws from now on, however briefly.
    pub(super) async fn note_alerts(&self) {
        let body = "window.alerts = new Set();
                    const note = () => document.querySelectorAll(values[0])
                      .forEach((alert) => alerts.add(alert.textContent));
                    note();
                    new MutationObserver(note).observe(document.body, { subtree: true, childList: true })";
        self.run(body, &[json!(ALERT)]).await;
    }

    pub async fn assert_never_alerted(&self) {
        assert_eq!(self.run("return [...alerts]", &[]).await, json!([]));
    }

    /// The link to what is live.
    pub async fn link(&self) -> String {
        let look = async || {
            Some(self.text("[aria-label=Link] a[href]").await).filter(|url| !url.is_empty())
        };
        self.until("the link", look).await
    }

    pub async fn click(&self, name: &str) {
        self.click_below(USABLE, name).await;
    }

    /// Presses a button, then the one that confirms it.
    pub async fn confirm(&self, name: &str, yes: &str) {
        self.click(name).await;
        self.click_below("//dialog[@open]", yes).await;
    }

    /// Clicks within the part of the window that has this label.
    pub async fn click_in(&self, part: &str, name: &str) {
        self.click_below(&format!(r#"//*[@aria-label="{part}"]"#), name).await;
    }

    async fn click_below(&self, scope: &str, name: &str) {
        let named = format!(r#"@aria-label="{name}" or .//text()[normalize-space()="{name}"]"#);
        let path = format!("{scope}//*[self::button or self::summary or @role='option'][{named}]");
        let click = async || self.find(&path).await?.click().await.ok();
        self.until(&format!("a button {name:?}"), click).await;
    }

    /// Types into the field with this label, in place of what it holds.
    pub async fn fill(&self, label: &str, text: &str) {
        let labels = format!(r#"label[normalize-space()="{label}"]"#);
        let named = format!(r#"@aria-label="{label}" or parent::{labels} or @id=//{labels}/@for"#);
        let path = format!("{USABLE}//input[{named}]");
        let field =
            self.until(&format!("a field {label:?}"), async || self.find(&path).await).await;
        field.click().await.unwrap();
        self.run("document.activeElement.select()", &[]).await;
        field.send_keys(&format!("{}{text}", Key::Backspace)).await.unwrap();
    }

    /// Fills a field, and presses Enter.
    pub async fn enter(&self, label: &str, text: &str) {
        self.fill(label, &format!("{text}{}", Key::Enter)).await;
    }

    /// Waits for an expression to be true in the page.
    pub async fn holds(&self, expression: &str) {
        let body = format!("return Boolean({expression})");
        self.until(expression, async || (self.run(&body, &[]).await == true).then_some(())).await;
    }

    /// Presses keys wherever the focus is. A modifier stays down until the last of them.
    pub async fn keys(&self, keys: impl AsRef<str>) {
        let focused = self.client().await.active_element().await.unwrap();
        focused.send_keys(keys.as_ref()).await.unwrap();
    }

    async fn find(&self, path: &str) -> Option<Element> {
        self.client().await.find(Locator::XPath(path)).await.ok()
    }

    pub async fn close(self) {
        self.client().await.close_window().await.unwrap();
    }

    /// Gives the page this size, whatever the frame and the menu take.
    pub async fn resize(&self, width: u32, height: u32) {
        let inner = async || {
            serde_json::from_value::<(u32, u32)>(
                self.run("return [innerWidth, innerHeight]", &[]).await,
            )
            .unwrap()
        };
        let look = async || {
            let (now, outer) = (inner().await, self.client.get_window_size().await.unwrap());
            if now == (width, height) {
                return Some(());
            }
            let wanted = (outer.0 as u32 + width - now.0, outer.1 as u32 + height - now.1);
            self.client.set_window_size(wanted.0, wanted.1).await.unwrap();
            None
        };
        self.until("the new size", look).await;
    }

    /// Changes the system's theme, and waits for the page to follow.
    pub async fn darken(&self, dark: bool) {
        self.screen.set_look(dark, true);
        let red = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/))";
        self.holds(&format!("{red} < 128 === {dark}")).await;
    }

    pub async fn photograph(&self, file: &Path) {
        // Frames reach the screen some time after the page has painted them.
        let painted =
            "for (let frame = 0; frame < 20; frame++) await new Promise(requestAnimationFrame)";
        self.run(painted, &[]).await;
        self.screen.photograph(file);
    }

    /// Asserts that axe-core finds no serious violation in either theme. With `SHIPONCE_PICTURES`
    /// naming a folder, it also leaves pictures of this state there, narrow and wide.
    pub async fn audit(&self, state: &str) {
        static AXE: LazyLock<String> = LazyLock::new(|| {
            let file =
                concat!(env!("CARGO_MANIFEST_DIR"), "/../ui/node_modules/axe-core/axe.min.js");
            fs::read_to_string(file).expect("building the app installs axe-core")
        });
        if self.run("return 'axe' in window", &[]).await == false {
            self.client.execute(&AXE, Vec::new()).await.unwrap();
        }
        if let Some(folder) = std::env::var_os("SHIPONCE_PICTURES") {
            for (size, width, height) in SIZES {
                self.resize(width, height).await;
                for (theme, dark) in [("dark", true), ("light", false)] {
                    self.darken(dark).await;
                    self.photograph(
                        &Path::new(&folder).join(format!("{state}-{size}-{theme}.png")),
                    )
                    .await;
                }
            }
        }
        let body = "const { violations } = await axe.run({ resultTypes: ['violations'], preload: false });
                    return violations.filter(({ impact }) => ['serious', 'critical'].includes(impact))
                      .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))";
        for dark in [true, false] {
            self.darken(dark).await;
            assert_eq!(self.run(body, &[]).await, json!([]), "{state}, dark: {dark}");
        }
    }
}
