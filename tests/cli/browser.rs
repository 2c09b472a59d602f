//! Headless Chromium, driven over its debugging pipe.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::faults::eventually;
use crate::support::Sandbox;

pub struct Browser {
    child: Child,
    replies: RefCell<BufReader<ChildStdout>>,
    session: Option<Value>,
    complaints: RefCell<Vec<Value>>,
}

impl Browser {
    pub fn start(shop: &Sandbox) -> Self {
        // It will not start as root with its sandbox on.
        let sandbox = if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" };
        let script = format!(
            "exec chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
             --disable-component-update --disable-sync {sandbox} --user-data-dir=../browser --remote-debugging-pipe \
             3<&0 4>&1 </dev/null >/dev/null 2>&1"
        );
        let mut command = shop.command("sh", "-c");
        let mut child = command.arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = RefCell::new(BufReader::new(child.stdout.take().unwrap()));
        let mut browser = Self { child, replies, session: None, complaints: RefCell::default() };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        browser.session = Some(
            browser.call("Target.attachToTarget", json!({"targetId": tab, "flatten": true}))["sessionId"]
                .take(),
        );
        for domain in ["Page", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub fn call(&self, method: &str, params: Value) -> Value {
        let mut request = json!({"id": 1, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        write!(self.child.stdin.as_ref().unwrap(), "{request}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.borrow_mut().read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "chromium ended, or is not on PATH");
            let mut reply: Value = serde_json::from_slice(&bytes).unwrap();
            match reply["method"].as_str() {
                None => return reply["result"].take(),
                Some("Page.javascriptDialogOpening") => panic!("a script of the user's ran: {reply}"),
                Some("Runtime.exceptionThrown" | "Log.entryAdded") => {
                    self.complaints.borrow_mut().push(reply)
                }
                Some(_) => {}
            }
        }
    }

    pub fn eval(&self, expression: &str) -> Value {
        self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}))["result"]["value"].take()
    }

    pub fn open(&self, url: &str) {
        self.eval("window.isOld = true");
        self.call("Page.navigate", json!({"url": url}));
        eventually(url, || self.eval("!window.isOld && document.readyState == 'complete'") == true);
    }

    pub fn press(&self, key: &str) {
        let (text, code) = if key == "Tab" { ("", 9) } else { (key, 0) };
        for kind in ["keyDown", "keyUp"] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code}),
            );
        }
    }

    /// Script errors, and whatever the content policy blocked.
    pub fn complaints(&self) -> Vec<Value> {
        self.complaints.take()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It closes when its pipe does.
        self.child.wait().unwrap();
    }
}
