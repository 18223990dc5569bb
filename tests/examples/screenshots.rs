//! Makes the manual's pictures from the real app, in the folder that the argument names.

use std::{fs, path::PathBuf, process::Command};

use shiponce_tests::{desktop::*, *};

#[tokio::main]
async fn main() {
    let pictures = PathBuf::from(std::env::args_os().nth(1).expect("a folder for the pictures"));
    let (server, gate, user) = (Server::started(&[]).await, Gate::shut(), Site::empty("user"));
    let desktop = Desktop::of(Home::of(server.url()).with("HOME", user.path()));
    let (home, folder) = (&desktop.home, |name: &str| user.path().join("sites").join(name));
    for name in ["changelog", "handbook", "status-page", "旅の写真"] {
        user.write(folder(name).join("index.html"), name);
        home.publish(folder(name)).await;
    }
    user.write(folder("handbook").join("index.html"), "edited");

    let create =
        ["create", "--yes", "vite@8", "shop", "--", "--template", "vanilla", "--no-interactive"];
    assert!(Command::new("npm").args(create).current_dir(folder("")).status().unwrap().success());
    let shop = folder("shop");
    home.publish(&shop).await;
    user.write(shop.join("src/counter.js"), "export function setupCounter() {}\n");
    user.write(shop.join("src/cart.js"), "export const cart = [];\n".repeat(90));
    user.write(shop.join("public/robots.txt"), "User-agent: *\nAllow: /\n");
    user.write(shop.join("customers-backup.sql"), "-- dump\n".repeat(9000));
    user.write(shop.join(".env.local"), "");
    let (_app, window) = desktop.open(&shop).await;
    let photograph = async |name: &str| {
        desktop.screen.xdotool(&["mousemove", "0", "0"]);
        window.photograph(&pictures.join(name)).await;
    };
    window.resize(1000, 600).await;
    window.sees("nav", "handbook\nChanged").await;
    window.sees("main", "3 added, 1 changed").await;
    photograph("changes.png").await;

    // The build waits at the gate, after all that it prints.
    fs::remove_file(shop.join("customers-backup.sql")).unwrap();
    let package = fs::read_to_string(shop.join("package.json")).unwrap();
    let held = r#""postbuild": "sh check-links.sh", "preview""#;
    user.write(shop.join("package.json"), package.replace(r#""preview""#, held));
    user.write(shop.join("check-links.sh"), format!("{} >/dev/null 2>&1; true", gate.command()));
    let _terminal = home.start(&shop, &["publish"]);
    window.sees(LOG, "> sh check-links.sh").await;
    user.write(shop.join("public/robots.txt"), "User-agent: *\n");
    window.click("Publish").await;
    window.sees(STATE, "Your newer changes are next").await;
    photograph("workspace.png").await;
    gate.open();
    window.sees(STATE, "Publish #3").await;

    window.click("History").await;
    window.darken(true).await;
    photograph("history.png").await;
}
