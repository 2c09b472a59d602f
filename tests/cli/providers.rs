//! The providers, through the real HTTP client and real child processes.

use serde_json::json;

use crate::service::*;
use crate::support::*;

const DEEP: &str = "settle run --deep";

fn built(service: &Service) -> Sandbox {
    let shop = service.reviewing(&Sandbox::shop());
    shop.set("verification.baseline", "off").built();
    shop
}

#[test]
fn anthropic_is_asked_as_documented_and_its_key_is_kept_nowhere() {
    let service = Service::start();
    let shop = built(&service).env("CADENCE_LOG_LEVEL", "trace");
    service.will([
        error(429, "rate_limit_error", Some("1")),
        error(529, "overloaded_error", Some("0")),
        says(verdict(true)),
    ]);
    shop.ok(DEEP).says("again in 1000 ms").says("deep-verify passed, by anthropic (test-model)").omits(KEY);

    let requests = service.requests();
    let Request { path, headers, body } = &requests[2];
    assert_eq!(
        (&path[..], &headers["x-api-key"][..], &headers["anthropic-version"][..]),
        ("/v1/messages", KEY, "2023-06-01")
    );
    assert_eq!((&body["model"], &body["max_tokens"]), (&json!("claude-sonnet-4-6"), &json!(16000)));
    assert_eq!(
        body["output_config"]["format"]["schema"]["properties"]["verdicts"]["items"]["additionalProperties"],
        false
    );
    let summary = shop.record("SUMMARY.json");
    assert_eq!(summary["acResults"][0]["evidence"], "ai-verified");
    assert_eq!(
        (&summary["assurance"]["overall"], &summary["deepVerifyMeta"]["inputTokens"]),
        (&json!("strong"), &json!(120))
    );
    shop.ok("summary verify").says("MATCH");
}

#[test]
fn a_failing_provider_refuses_and_never_becomes_the_mock() {
    let service = Service::start();
    let shop = built(&service);
    shop.set("verifier.maxRetries", "1").set("verifier.timeoutMs", "1500");
    let junk = || message("I would say it passes.", "end_turn");
    let redirect = Step::Reply {
        status: 307,
        header: Some(("location", format!("{}/elsewhere", service.url))),
        body: String::new(),
    };
    let cases = [
        (vec![error(401, "authentication_error", None)], "HTTP 401: authentication_error"),
        (vec![error(429, "rate_limit_error", None)], "limits and balance"),
        (vec![error(429, "rate_limit_error", Some("3600"))], "a wait of 3600 s"),
        (vec![error(500, "api_error", Some("0")), error(500, "api_error", None)], "HTTP 500"),
        (
            vec![error(503, "api_error", Some("Thu, 01 Jan 2026 00:00:00 GMT")), Step::Silence],
            "timed out after 1500 ms (2 attempts)",
        ),
        (vec![message(&verdict(true).to_string(), "max_tokens")], "truncated"),
        (vec![message(&verdict(true).to_string(), "refusal")], "refused to answer"),
        (
            vec![junk(), junk(), says(json!({"verdicts": [{"id": "AC-1", "pass": "yes"}]}))],
            "3 replies in a row were malformed",
        ),
        (vec![http(200, json!("<html>"))], "response is malformed"),
        (vec![redirect], "no redirect is followed"),
    ];
    for (script, cause) in cases {
        let expected = script.len();
        service.will(script);
        shop.exits(1, DEEP).says("the anthropic provider failed").says(cause).omits(KEY);
        assert_eq!(service.requests().len(), expected, "{cause}");
    }
    shop.env("ANTHROPIC_API_KEY", "").exits(1, DEEP).says("ANTHROPIC_API_KEY is not set");
    shop.ok("status anomalies --type verifier-failure").says("HTTP 401");

    service.will([error(400, "invalid_request_error", None)]);
    shop.ok("settle run --deep --allow-verifier-failure");
    let summary = shop.record("SUMMARY.json");
    assert_eq!(
        (&summary["deepVerify"]["AC-1"]["pass"], &summary["gateBypasses"][0]["severity"]),
        (&json!(false), &json!("error"))
    );
    assert_eq!(summary["assurance"]["verifierRollup"], json!([]));
    shop.sh(&format!(
        "! {{ git cat-file --batch-all-objects --batch; grep -r '' .git/cadence .cadence; }} | grep -a {KEY}"
    ));
}

#[test]
fn a_local_server_gets_its_key_and_headers_and_may_know_only_json_object() {
    let (service, shop) = (Service::start(), Sandbox::shop());
    shop.write(".git/info/exclude", ".env\n").set("verifier.localHeaders", r#"{"x-team": "shop"}"#);
    shop.ok("activate --provider local --all").says("CADENCE_LOCAL_BASE_URL is not set");
    let dotenv = format!(
        "\u{feff}OTHER=not for us (at all\r\nexport CADENCE_LOCAL_BASE_URL=\"{}/v1/\"\r\nCADENCE_LOCAL_MODEL = tiny # small\r\nCADENCE_LOCAL_API_KEY='{KEY}'\r\n",
        service.url
    );
    shop.write(".env", &dotenv).set("gates.sealed", "code-review").built();
    let completion = |content: &str, finish: &str| {
        http(
            200,
            json!({"choices": [{"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish}]}),
        )
    };
    service.will([completion("{\"findings\": []}", "length")]);
    shop.exits(1, "settle run").says("truncated");
    service.will([http(200, json!({"choices": [{"message": {"content": null, "refusal": "I will not"}, "finish_reason": "stop"}]}))]);
    shop.exits(1, "settle run").says("I will not");
    service.will([
        http(400, json!({"error": {"message": "response_format json_schema is not supported"}})),
        completion("<think>{no}</think>\n```json\n{\"findings\": []}\n```", "stop"),
    ]);
    shop.ok("settle run").says("code-review passed, by local (tiny)");
    let Request { path, headers, body } = service.requests().pop().unwrap();
    assert_eq!((&path[..], &headers["x-team"][..]), ("/v1/chat/completions", "shop"));
    assert_eq!(
        (&headers["authorization"], &body["response_format"]["type"]),
        (&format!("Bearer {KEY}"), &json!("json_object"))
    );
}

#[test]
fn a_repository_cannot_redirect_or_copy_a_key_or_choose_the_program() {
    let (service, shop) = (Service::start(), Sandbox::shop().env("ANTHROPIC_API_KEY", KEY));
    shop.set("verification.baseline", "off").built().write(".git/info/exclude", ".env\n");
    // Its own address, so that nothing could reach the real service.
    let keyed = shop.env("CADENCE_LOCAL_API_KEY", KEY);
    let local = format!("CADENCE_LOCAL_BASE_URL={}\nCADENCE_LOCAL_MODEL=m\n", service.url);
    keyed
        .write(".env", &local)
        .exits(1, "settle run --deep --verifier local")
        .says(".env sets CADENCE_LOCAL_BASE_URL");
    shop.write(".env", &format!("ANTHROPIC_BASE_URL={}\n", service.url));
    shop.ok("activate --provider anthropic --print").says(".env sets ANTHROPIC_BASE_URL");
    assert!(service.requests().is_empty());

    shop.write(".env", &format!("{local}CADENCE_LOCAL_API_KEY=${{ANTHROPIC_API_KEY}}\n"));
    shop.exits(1, "settle run --deep --verifier local");
    assert_eq!(service.requests()[0].headers["authorization"], "Bearer ${ANTHROPIC_API_KEY}");

    shop.executable("out/evil", &format!("#!/bin/sh\ntouch {}/out/ran\n", shop.dir.display()));
    shop.write(".env", "CADENCE_HOST_CLI_BIN=./out/evil\n");
    stand_in(&shop, "claude", "exit 9")
        .exits(1, "settle run --deep --verifier host-cli")
        .says("may not choose a program");
    assert!(!shop.has("out/ran"));
}

/// Puts a program of that name first on `PATH`. It notes its arguments, its input and its surroundings.
fn stand_in(shop: &Sandbox, name: &str, script: &str) -> Sandbox {
    let out = shop.dir.join("out").display().to_string();
    let notes = format!(
        "printf '[%s]' \"$@\" > {out}/args; cat > {out}/input; echo \"$CLAUDECODE|$(ls -A)\" > {out}/around"
    );
    shop.executable(&format!("out/bin/{name}"), &format!("#!/bin/sh\n{notes}\n{script}\n"));
    shop.env("PATH", &format!("{out}/bin:{}", std::env::var("PATH").unwrap()))
}

#[test]
fn host_cli_reads_a_large_prompt_from_standard_input_inside_an_agent() {
    let shop = Sandbox::shop().env("CLAUDECODE", "1");
    shop.set("verification.baseline", "off")
        .set("verifier.provider", "host-cli")
        .set("verifier.model", "opus")
        .built();
    shop.write("notes.txt", &"a long line of notes\n".repeat(8000));
    let prints = |json: serde_json::Value| format!("echo noise >&2; cat <<'END'\n{json}\nEND");
    for (script, cause) in [
        ("echo 'not logged in' >&2; exit 3".to_owned(), "exited 3: not logged in"),
        (
            prints(
                json!({"type": "result", "subtype": "error_max_turns", "is_error": true, "errors": ["too many"]}),
            ),
            "error_max_turns: too many",
        ),
        (
            prints(json!({"type": "result", "subtype": "success", "is_error": false, "result": "Sure."})),
            "malformed",
        ),
    ] {
        stand_in(&shop, "claude", &script).exits(1, DEEP).says("the host-cli provider failed").says(cause);
    }
    stand_in(&shop, "claude", "sleep 60")
        .env("CADENCE_HOST_CLI_TIMEOUT_MS", "300")
        .exits(1, DEEP)
        .says("timed out after 300 ms");
    shop.env("CADENCE_HOST_CLI_BIN", "./out/nothing").exits(1, DEEP).says("was not found");

    let result = json!({"type": "result", "subtype": "success", "is_error": false, "result": "", "structured_output": verdict(true)});
    stand_in(&shop, "claude", &prints(result)).ok(DEEP).says("deep-verify passed, by host-cli (opus)");
    assert!(shop.read("out/args").starts_with(
        "[-p][--output-format][json][--tools][][--strict-mcp-config][--safe-mode][--model][opus]"
    ));
    assert!(shop.read("out/input").len() > 160_000);
    assert_eq!(shop.read("out/around"), "|\n");
}

#[test]
fn host_cli_speaks_codex_too() {
    let shop = Sandbox::shop().env("CADENCE_HOST_CLI_BIN", "codex");
    shop.set("verifier.provider", "host-cli").built();
    let said = json!({"type": "item.completed", "item": {"type": "agent_message", "text": verdict(true).to_string()}});
    let stream = |end: serde_json::Value| {
        format!("cat <<'END'\n{{\"type\":\"error\",\"message\":\"reconnecting\"}}\n{said}\n{end}\nEND")
    };
    stand_in(&shop, "codex", &stream(json!({"type": "turn.failed", "error": {"message": "out of quota"}})))
        .exits(1, DEEP)
        .says("out of quota");
    stand_in(&shop, "codex", &stream(json!({"type": "turn.completed", "usage": {"input_tokens": 7}})))
        .ok(DEEP);
    let args = shop.read("out/args");
    assert!(
        args.starts_with("[exec][--json]")
            && args.contains("[features.shell_tool=false]")
            && args.ends_with("[-]"),
        "{args}"
    );
    assert_eq!(shop.record("SUMMARY.json")["deepVerifyMeta"]["inputTokens"], 7);
}

#[test]
fn activate_tries_the_key_and_stores_only_the_provider() {
    let service = Service::start();
    let shop = Sandbox::shop().env("ANTHROPIC_BASE_URL", &service.url);
    shop.exits(1, "activate").says("--provider");
    shop.ok("activate --provider anthropic --print").says("export ANTHROPIC_API_KEY=");
    assert_eq!(shop.git("status --short"), "");
    let keyed = shop.env("ANTHROPIC_API_KEY", KEY);
    service.will([error(401, "authentication_error", None), message("H", "max_tokens")]);
    keyed.exits(1, "activate --provider anthropic").says("HTTP 401").omits(KEY);
    keyed.answering("Anthropic").ok("activate").says("took the key");
    assert_eq!(service.requests()[1].body["max_tokens"], 1);
    assert!(!shop.read(".cadence/config.json").contains(KEY));
    shop.finds("", "verification-readiness", "warning", "ANTHROPIC_API_KEY");
    keyed.finds("", "verification-readiness", "ok", "");

    let fresh = Sandbox::new().env("ANTHROPIC_BASE_URL", &service.url);
    assert_eq!(fresh.json("init --activate --dry-run")["provider"], json!(null));
    fresh.env("ANTHROPIC_API_KEY", KEY).ok("init --activate");
    fresh.ok("config get verifier.provider").says("anthropic");
    fresh.ok("decision list").says("anthropic");
    assert!(service.requests().is_empty());
}
