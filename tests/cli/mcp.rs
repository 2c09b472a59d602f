//! The MCP server, its installer and its grants.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::faults::{eventually, is_alive};
use crate::support::*;

struct Session {
    server: Child,
    messages: Receiver<Value>,
    /// The messages that came while another was awaited.
    unread: Vec<Value>,
}

impl Session {
    fn start(shop: &Sandbox) -> Self {
        let mut command = shop.at("..").command(BINARY, "mcp serve --repo repo");
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            output.lines().all(|line| sender.send(serde_json::from_str(&line.unwrap()).unwrap()).is_ok())
        });
        Self { server, messages, unread: Vec::new() }
    }

    fn open(shop: &Sandbox) -> Self {
        let mut session = Self::start(shop);
        let hello = json!({"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(session.ask("initialize", hello)["result"]["serverInfo"]["name"], "cadence");
        session.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        session
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        self.receive(|message| message["id"] == 1)
    }

    #[track_caller]
    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(at);
            }
            let message = self.messages.recv_timeout(Duration::from_secs(120));
            assert!(message.is_ok(), "the message never came; there are only {:?}", self.unread);
            self.unread.extend(message);
        }
    }

    #[track_caller]
    fn is_told_of(&mut self, uri: &str) -> Value {
        self.receive(|message| {
            message["method"] == "notifications/resources/updated" && message["params"]["uri"] == uri
        })
    }

    /// Reads a resource each time that it is said to have changed, until it has this state.
    #[track_caller]
    fn is_told_that(&mut self, uri: &str, key: &str, state: &str) -> Value {
        loop {
            self.is_told_of(uri);
            let reply = self.ask("resources/read", json!({"uri": uri}));
            let json: Value =
                serde_json::from_str(reply["result"]["contents"][0]["text"].as_str().unwrap()).unwrap();
            if json[key] == state {
                return json;
            }
        }
    }

    fn cancel(&mut self, id: &str) {
        self.send(
            json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}),
        );
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value, is_error: bool, says: &str) -> Value {
        let mut result = self
            .ask("tools/call", json!({"name": format!("cadence_{tool}"), "arguments": arguments}))["result"]
            .take();
        assert!(
            result["isError"] == is_error && result["content"][0]["text"].as_str().unwrap().contains(says),
            "{result}"
        );
        result["structuredContent"].take()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.server.stdin.take();
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn a_tool_answers_as_its_command_does_and_takes_no_value_for_a_flag() {
    let shop = Sandbox::shop();
    let mut session = Session::open(shop.approved());
    assert_eq!(session.call("status", json!({}), false, "BUILD"), shop.json("status"));
    assert_eq!(
        session.call("recommendation_add", json!({"title": "--help"}), false, "Added")["summary"],
        "--help"
    );
    session.call("build_task", json!({"taskId": "--allow-boundary-breach"}), true, "has no task");
    session.call("build_task", json!({}), true, "needs the argument `taskId`");
    session.call("settle", json!({"force": "yes"}), true, "boolean");
    session.call("status", json!({"verbose": true}), true, "no argument `verbose`");
    session.call("verify_phase", json!({"num": 1}), true, "needs `phase`");
    assert_eq!(session.ask("tools/call", json!({"name": "cadence_trust_grant"}))["error"]["code"], -32602);
    shop.write("../private.md", "Not for agents.").sh("ln -s ../../private.md .cadence/ROADMAP.md");
    for uri in
        ["cadence://roadmap", "cadence://phase/../draft", "cadence://phase/01-cap/summary", "file:///repo"]
    {
        assert!(session.ask("resources/read", json!({"uri": uri}))["error"].is_object(), "{uri}");
    }
}

#[test]
fn a_guarded_tool_needs_a_grant_from_a_terminal_that_no_commit_can_bring() {
    let shop = Sandbox::shop();
    let (mut session, slice) = (Session::open(shop.drafted()), json!({"phase": "01-cap", "num": 1}));
    let grant = "mcp trust grant --tool cadence_draft_approve --ttl-days 2";
    shop.answering("y").exits(1, grant).says("terminal");
    shop.at_a_terminal("mcp trust grant --tool cadence_status", "").exits(1).says("needs no grant");
    shop.at_a_terminal("mcp trust grant --tool cadence_settle --ttl-days 0", "").exits(1);
    shop.env("CADENCE_NOW", "2020-01-01").at_a_terminal(grant, "").exits(0);
    session.call("draft_approve", slice.clone(), true, "expired");
    shop.at_a_terminal(grant, "").exits(0);
    assert_eq!(
        (shop.json("mcp trust list")["grants"][0]["valid"].take(), shop.git("status --short")),
        (json!(true), "?? .cadence/phases/".into())
    );

    let stored = shop.read(".git/cadence/mcp-trust.json");
    shop.write(".cadence/mcp-trust.json", &stored).ok("mcp trust revoke --tool cadence_draft_approve");
    shop.exits(1, "mcp trust revoke --tool cadence_draft_approve");
    session.call("draft_approve", slice.clone(), true, "mcp trust grant --tool cadence_draft_approve");
    for (text, cause) in
        [(stored.replace("\"defHash\": \"", "\"defHash\": \"0"), "has changed"), ("{".into(), "damaged")]
    {
        shop.write(".git/cadence/mcp-trust.json", &text).ok("mcp trust list").says(cause);
        session.call("draft_approve", slice.clone(), true, cause);
    }
    shop.write(".git/cadence/mcp-trust.json", &stored).set("approval.human", "true");
    session.call("draft_approve", slice.clone(), true, "needs a person");
    shop.set("approval.human", "false");
    assert_eq!(session.call("draft_approve", slice, false, "01-01/AC-1")["approver"], "agent");
    session.call("settle", json!({}), true, "needs a trust grant");
}

/// The hashes in grants that users hold. A change to one of these tools' descriptions or arguments ends those grants.
const RELEASED: [(&str, &str, &str); 3] = [
    ("spec_approve", "APPROVAL_BYPASS", "3083ef1a9465d4d98162ecc9e7b3a78e34b5145bf92cae7ed36865568936f3bc"),
    ("draft_approve", "APPROVAL_BYPASS", "2af72b54415a249faa06522b66f1a926e13a976c9e59feb9c17114fa5901bda5"),
    ("settle", "SETTLE", "5197d6440b4ed5c60c9a96da18b13bcbc6322f6e4daed890032dda211d31996b"),
];

#[test]
fn released_grants_hold_and_a_slice_need_not_be_named() {
    let shop = Sandbox::shop();
    let grants = RELEASED.map(|(tool, class, hash)| {
        json!({"toolName": format!("cadence_{tool}"), "capabilityClass": class, "defHash": hash,
            "grantedAt": "2026-12-01T00:00:00.000Z", "grantedVersion": env!("CARGO_PKG_VERSION"), "expiresAt": null})
    });
    shop.write(".git/cadence/mcp-trust.json", &json!({"schemaVersion": 1, "grants": grants}).to_string());
    shop.ok("mcp trust list").says("cadence_settle").omits("not valid");

    let mut session = Session::open(&shop);
    let written = plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`");
    shop.write("../plan.md", &written);
    session.call("draft_new", json!({"num": 1}), true, "needs `phase`");
    session.call("draft_new", json!({"from": "-"}), true, "nothing is piped in");
    session.call("draft_new", json!({"title": "Cap", "from": "../plan.md"}), false, PLAN);
    assert_eq!(session.call("draft_check", json!({}), false, ""), shop.json("draft check"));
    session.call("draft_approve", json!({}), false, "01-01/AC-1");
    shop.work();
    session.call("settle", json!({}), false, "Settled 01-cap/01-01");

    let spec = session.call("spec_new", json!({"title": "Round"}), false, "02-01-SPEC.md");
    let text = plan("02-round", "02-01", "`src/price.sh`") + "\n## Constraints\n\n- None\n";
    shop.write(spec["paths"][0].as_str().unwrap(), &text);
    assert_eq!(session.call("spec_approve", json!({}), false, "")["approved"]["id"], "02-01");
}

const STATE: &str = "cadence://state.json";
const JOB: &str = "cadence://job/latest";

#[test]
fn a_subscriber_is_told_when_another_process_moves_the_loop_or_a_job() {
    let shop = Sandbox::shop();
    let mut session = Session::open(shop.drafted());
    for uri in [STATE, JOB, "cadence://job/1", "cadence://recommendations", "cadence://project"] {
        assert_eq!(session.ask("resources/subscribe", json!({"uri": uri}))["result"], json!({}));
    }
    for (method, uri) in [("subscribe", "cadence://job/--help"), ("subscribe", "file:///repo"), ("read", JOB)]
    {
        let reply = session.ask(&format!("resources/{method}"), json!({"uri": uri}));
        assert!(reply["error"]["message"].as_str().unwrap().contains("there is nothing at"), "{reply}");
    }
    shop.ok("draft approve");
    session.is_told_that(STATE, "loopPosition", "BUILD");

    shop.ok("workers add slow -- sleep 600");
    shop.ok("jobs start --worker slow --background");
    session.is_told_that(JOB, "state", "running");
    shop.ok("jobs stop");
    let job = session.is_told_that("cadence://job/1", "state", "stopped");
    assert_eq!(
        (&job["tasks"][0]["id"], &job["events"][0]),
        (&json!("T1"), &shop.json("jobs log")["events"][0])
    );

    // Two changes that are heard one after the other leave room for any notice that should not come.
    let lets_time_pass = |session: &mut Session, round: &str| {
        for text in [round, "again"] {
            shop.write(".cadence/PROJECT.md", text);
            session.is_told_of("cadence://project");
        }
    };
    session.ask("resources/unsubscribe", json!({"uri": STATE}));
    lets_time_pass(&mut session, "first");
    session.unread.clear();
    lets_time_pass(&mut session, "second");
    assert_eq!(session.unread, [Value::Null; 0]);
    shop.ok("block T1 --notes Later");
    lets_time_pass(&mut session, "third");
    assert!(session.unread.iter().all(|message| message["params"]["uri"] != STATE), "{:?}", session.unread);
}

#[test]
fn a_client_of_the_newest_revision_listens_for_changes() {
    let shop = Sandbox::shop();
    let mut session = Session::start(shop.drafted());
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"}});
    assert_eq!(
        session.ask("server/discover", json!({"_meta": meta}))["result"]["capabilities"]["resources"]["subscribe"],
        true
    );
    let params =
        json!({"_meta": meta, "notifications": {"resourceSubscriptions": [STATE, "cadence://other"]}});
    session.send(json!({"jsonrpc": "2.0", "id": "ear", "method": "subscriptions/listen", "params": params}));
    let accepted = session.receive(|message| message["method"] == "notifications/subscriptions/acknowledged");
    assert_eq!(accepted["params"]["notifications"], json!({"resourceSubscriptions": [STATE]}));
    session.is_told_of(STATE);
    shop.ok("draft approve");
    assert_eq!(session.is_told_of(STATE)["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"], "ear");
    session.cancel("ear");
}

#[test]
fn a_cancelled_call_ends_its_tests_and_no_other_call() {
    let shop = Sandbox::shop();
    let home = shop.dir.parent().unwrap().display();
    let wait = |name: &str| {
        format!(
            "echo $$ >{home}/new; mv {home}/new {home}/{name}; while [ -d {home} ] && [ ! -e {home}/go ]; do sleep 0.1; done"
        )
    };
    let gate = json!([{"name": "slow", "run": wait("gate"), "at": "task"}]);
    shop.set("verification.testCommand", &format!("{}; sh run-tests.sh", wait("tests")))
        .set("gates.custom", &gate.to_string());
    shop.commit("Wait").land().write("../go", "").approved().sh("rm -f ../go ../tests ../gate");
    shop.write("src/price.sh", CAPPED).write("tests/cap.sh", CAP_TEST);

    let mut session = Session::open(&shop);
    for (tool, arguments, file) in
        [("prove", json!({}), "../tests"), ("build_task", json!({"taskId": "T1"}), "../gate")]
    {
        let params = json!({"name": format!("cadence_{tool}"), "arguments": arguments});
        session.send(json!({"jsonrpc": "2.0", "id": tool, "method": "tools/call", "params": params}));
        eventually(tool, || shop.has(file));
    }
    session.cancel("prove");
    eventually("the end of the tests", || !is_alive(&shop, "../tests"));
    assert!(is_alive(&shop, "../gate"));
    shop.write("../go", "");
    assert_eq!(session.receive(|message| message["id"] == "build_task")["result"]["isError"], false);
    session.call("prove", json!({}), false, "pass");
    assert_eq!(session.unread, [Value::Null; 0]);
}

#[test]
fn the_history_tools_answer_as_their_commands_do_and_are_listed_on_request() {
    let shop = Sandbox::shop();
    let mut session = Session::open(shop.settled());
    let listed = |session: &mut Session| session.ask("tools/list", json!({}))["result"]["tools"].take();
    let by_default = each(&listed(&mut session), "name").len();
    shop.set("mcp.allTools", "true");
    let all = listed(&mut session);
    assert_eq!(each(&all, "name")[by_default..], ["cadence_log", "cadence_show", "cadence_why"]);

    let calls = [
        ("log", json!({"range": "main..HEAD", "paths": ["src"]}), "log --json main..HEAD -- src"),
        ("show", json!({"phase": "01-01"}), "show --json 01-01"),
        ("why", json!({"place": "src/price.sh:1"}), "why --json src/price.sh:1"),
    ];
    for ((tool, arguments, line), listing) in calls.into_iter().zip(&all.as_array().unwrap()[by_default..]) {
        let answer = session.call(tool, arguments, false, "01-01");
        assert_eq!(answer, shop.ok(line).json());
        for key in listing["outputSchema"]["required"].as_array().unwrap() {
            assert!(answer.get(key.as_str().unwrap()).is_some(), "{key} of {tool}");
        }
    }
    assert_eq!(session.call("log", json!({"paths": ["run-tests.sh"]}), false, "")["slices"], json!([]));
    session.call("log", json!({"range": "--help"}), true, "must not start with `-`");
    shop.write(".cadence/config.json", "{");
    assert_eq!(each(&listed(&mut session), "name").len(), by_default);
}

fn formats_in(schema: &Value) -> Vec<&str> {
    match schema {
        Value::Object(fields) => {
            schema["format"].as_str().into_iter().chain(fields.values().flat_map(formats_in)).collect()
        }
        Value::Array(items) => items.iter().flat_map(formats_in).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn schemas_have_standard_formats_and_require_only_what_the_command_line_does() {
    let shop = Sandbox::shop();
    let tools = Session::open(&shop).ask("tools/list", json!({}))["result"]["tools"].take();
    let mut formats = formats_in(&tools);
    formats.retain(|format| !["date-time", "date", "uri"].contains(format));
    assert_eq!(formats, [""; 0]);
    // A property may be named `format` too.
    assert!(tools.to_string().contains(r#""format":{"#));

    for tool in tools.as_array().unwrap() {
        if tool["inputSchema"]["required"] != json!([]) {
            let command = tool["name"].as_str().unwrap().trim_start_matches("cadence_").replace('_', " ");
            shop.run(BINARY, &command).says("required arguments were not provided");
        }
    }
}

#[test]
fn install_merges_and_refuses_a_malformed_file() {
    let shop = Sandbox::shop();
    shop.ok("mcp install --client cursor").says("--repo");
    shop.ok("mcp install --print").says("mcpServers");
    assert!(!shop.has(".mcp.json"));
    shop.write(
        ".mcp.json",
        r#"{"mcpServers": {"other": {}, "cadence": {"command": "npx", "env": {}}}, "x": 1}"#,
    )
    .at("src")
    .ok("mcp install");
    let expected = json!({"mcpServers": {"other": {}, "cadence": {"command": "cadence", "env": {}, "args": ["mcp", "serve"]}}, "x": 1});
    assert_eq!(serde_json::from_str::<Value>(&shop.read(".mcp.json")).unwrap(), expected);
    shop.write(".mcp.json", "{,}").exits(1, "mcp install").says(".mcp.json");
    assert_eq!(shop.read(".mcp.json"), "{,}");
}

#[test]
#[ignore = "needs Python with the package mcp"]
fn the_official_client_drives_the_loop_through_every_tool() {
    for mode in ["legacy", "auto"] {
        let shop = Sandbox::shop();
        for tool in ["draft_approve", "spec_approve", "settle"] {
            shop.at_a_terminal(&format!("mcp trust grant --tool cadence_{tool}"), "").exits(0);
        }
        let written =
            plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`") + "\n## Constraints\n\n- None\n";
        shop.write("../plan.md", &written)
            .write("../price.sh", CAPPED)
            .write("../cap.sh", CAP_TEST)
            .write(".cadence/PROJECT.md", "# Shop\n");
        shop.run("python3", &format!("'{}' {mode}", fixture("mcp/client.py").display()))
            .exits(0)
            .says("27 tools");
        assert_eq!(shop.record("PROOF.json")["by"], "agent:mcp");
    }
}
