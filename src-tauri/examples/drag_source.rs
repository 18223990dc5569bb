//! For the window tests: a window titled "Drag", from which the folder in the argument can be dragged.

#[cfg(target_os = "linux")]
fn main() {
    use gtk::{gdk, glib, prelude::*};

    gtk::init().unwrap();
    let uri = glib::filename_to_uri(std::env::args_os().nth(1).unwrap(), None).unwrap();
    let handle = gtk::Button::builder().width_request(200).height_request(200).build();
    handle.drag_source_set(gdk::ModifierType::BUTTON1_MASK, &[], gdk::DragAction::COPY);
    handle.drag_source_add_uri_targets();
    handle.connect_drag_data_get(move |_, _, data, _, _| assert!(data.set_uris(&[&uri])));
    gtk::Window::builder().title("Drag").child(&handle).build().show_all();
    gtk::main();
}

#[cfg(not(target_os = "linux"))]
fn main() {}
