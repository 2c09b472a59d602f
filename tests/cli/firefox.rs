//! Headless Firefox, driven over Marionette, its own protocol for automation.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::faults::eventually;
use crate::support::Sandbox;

/// Firefox picks a free port, and resolves no name, so that it contacts none of its services.
const PREFERENCES: &str = r#"user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
"#;

pub struct Firefox {
    child: Child,
    connection: Option<RefCell<BufReader<TcpStream>>>,
}

impl Firefox {
    pub fn start(shop: &Sandbox) -> Self {
        let profile = shop.at("../firefox");
        profile.write("user.js", PREFERENCES);
        let mut command = profile.command("firefox-esr", "--headless --no-remote --marionette --profile");
        command.arg(&profile.dir).env("HOME", &profile.dir).stdout(Stdio::null()).stderr(Stdio::null());
        let mut firefox = Self { child: command.spawn().expect("firefox-esr on PATH"), connection: None };
        let port =
            || std::fs::read_to_string(profile.dir.join("MarionetteActivePort")).ok()?.trim().parse().ok();
        eventually("Firefox's port", || port().is_some());
        let stream = TcpStream::connect(("127.0.0.1", port().unwrap_or(0u16))).unwrap();
        firefox.connection = Some(RefCell::new(BufReader::new(stream)));
        assert_eq!(firefox.receive()["applicationType"], "gecko");
        firefox.call("WebDriver:NewSession", json!({}));
        firefox
    }

    /// A message is its length in bytes, a colon, and JSON.
    fn receive(&self) -> Value {
        let (mut connection, mut length) = (self.connection.as_ref().unwrap().borrow_mut(), Vec::new());
        connection.read_until(b':', &mut length).unwrap();
        assert_eq!(length.pop(), Some(b':'), "Firefox ended");
        let mut bytes = vec![0; String::from_utf8(length).unwrap().parse().unwrap()];
        connection.read_exact(&mut bytes).unwrap();
        serde_json::from_slice(&bytes).unwrap()
    }

    /// A dialog that a page opens makes the next command fail.
    pub fn call(&self, command: &str, parameters: Value) -> Value {
        let request = json!([0, 1, command, parameters]).to_string();
        let message = format!("{}:{request}", request.len());
        self.connection.as_ref().unwrap().borrow_mut().get_mut().write_all(message.as_bytes()).unwrap();
        let mut reply = self.receive();
        assert_eq!(reply[2], Value::Null, "{command}");
        reply[3].take()
    }

    pub fn open(&self, url: &str) {
        self.call("WebDriver:Navigate", json!({"url": url}));
    }

    pub fn eval(&self, expression: &str) -> Value {
        self.call("WebDriver:ExecuteScript", json!({"script": format!("return {expression}"), "args": []}))["value"].take()
    }

    pub fn type_keys(&self, keys: &str) {
        let presses =
            keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": Vec::from_iter(presses)});
        self.call("WebDriver:PerformActions", json!({"actions": [keyboard]}));
    }
}

impl Drop for Firefox {
    fn drop(&mut self) {
        // Its other processes end with it.
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}
