//! The providers, through the real HTTP client and real child processes.

use serde_json::{Value, json};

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
    assert_eq!((&body["model"], &body["max_tokens"]), (&json!("claude-sonnet-5-6"), &json!(64000)));
    assert_eq!(body["stream"], true);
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
        .env("CODEX_HOME", &format!("{out}/codex"))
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
            prints(json!([
                {"type": "result", "subtype": "success", "is_error": true, "result": "API Error: 529", "structured_output": verdict(true)},
                {"type": "system", "subtype": "notice"},
            ])),
            "API Error: 529",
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
    let verbose =
        json!([{"type": "system", "subtype": "init"}, result, {"type": "system", "subtype": "notice"}]);
    stand_in(&shop.copy(), "claude", &prints(result)).ok(DEEP).says("deep-verify passed");
    stand_in(&shop, "claude", &prints(verbose)).ok(DEEP).says("deep-verify passed, by host-cli (opus)");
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
    keyed.answering("Anthropic").ok("activate").says("accepted the key");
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

#[test]
fn a_stream_that_fails_or_ends_early_is_tried_again_and_is_never_an_answer() {
    let service = Service::start();
    let shop = built(&service);
    shop.set("verifier.maxRetries", "1");
    let text = verdict(true).to_string();
    let whole = events(&text, "end_turn");
    let unfinished = || stream(&whole[..whole.len() - 1]);
    let failing = |kind: &str| {
        let error = json!({"type": "error", "error": {"type": kind, "message": format!("not with {KEY}")}});
        stream(&[&whole[..whole.len() - 2], &[error]].concat())
    };
    let torn = Step::Reply { status: 200, header: None, body: "event: ping\ndata: {\"type\": \"pi".into() };
    let gateway =
        http(200, json!({"type": "error", "error": {"type": "billing_error", "message": "no credit"}}));
    for (script, cause) in [
        (vec![torn, unfinished()], "the stream ended early, before the message was complete (2 attempts)"),
        (vec![failing("api_error"), failing("overloaded_error")], "overloaded_error: not with"),
        (vec![failing("invalid_request_error")], "an error inside HTTP 200: invalid_request_error: not with"),
        (vec![gateway], "billing_error: no credit"),
    ] {
        let expected = script.len();
        service.will(script);
        shop.exits(1, DEEP).says("the anthropic provider failed").says(cause).omits(KEY);
        assert_eq!(service.requests().len(), expected, "{cause}");
    }

    // The last reply is that of a gateway that does not stream.
    service.will([
        unfinished(),
        message(&text, "schema_enforcement_failed"),
        whole_message(&text, "end_turn"),
    ]);
    shop.ok(DEEP).says("deep-verify passed");
    assert_eq!(service.requests().len(), 3);
    assert_eq!(shop.record("SUMMARY.json")["deepVerifyMeta"]["outputTokens"], 60);
}

#[test]
fn the_wait_before_a_retry_is_drawn_at_random() {
    let service = Service::start();
    let shop = built(&service).env("CADENCE_LOG_LEVEL", "warn");
    shop.set("verifier.maxRetries", "1");
    let waits = [(); 5].map(|()| {
        service.will([error(500, "api_error", None), error(400, "invalid_request_error", None)]);
        let log = shop.exits(1, DEEP).stderr;
        log.split("again in ").nth(1).unwrap().split(' ').next().unwrap().parse::<u32>().unwrap()
    });
    assert!(waits.iter().all(|wait| (250..=500).contains(wait)), "{waits:?}");
    assert!(waits.iter().any(|wait| *wait != waits[0]), "{waits:?}");
}

/// A built slice whose diff has 2,000 lines of six words, with a local server as its reviewer.
fn built_for_local(service: &Service) -> Sandbox {
    let shop = Sandbox::shop().env("CADENCE_LOCAL_BASE_URL", &service.url).env("CADENCE_LOCAL_MODEL", "tiny");
    shop.set("verification.baseline", "off").set("verifier.provider", "local").built();
    shop.write("notes.txt", &format!("a long line{} of plain notes\n", " ".repeat(60)).repeat(2000));
    shop
}

fn completion(content: &str, mut counts: Value) -> Step {
    counts["choices"] = json!([{"message": {"content": content}, "finish_reason": "stop"}]);
    http(200, counts)
}

#[test]
fn a_prompt_that_a_local_server_cut_is_not_checked() {
    let service = Service::start();
    let shop = built_for_local(&service);
    let cut = json!({"usage": {"prompt_tokens": 10_242, "prompt_tokens_details": {"cached_tokens": 10_241}}});
    let cause = "the server cut the prompt, and read 10242 of at least";
    service.will([completion(&verdict(false).to_string(), cut.clone())]);
    shop.exits(1, DEEP).says("so it seems").says(cause);
    service.will([(); 3].map(|()| completion("What notes?", cut.clone())));
    shop.exits(1, DEEP).says("malformed").says(cause);

    service.will([completion(&verdict(true).to_string(), cut)]);
    shop.ok(DEEP).says(cause).says("OLLAMA_CONTEXT_LENGTH").omits("deep-verify passed");
    let summary = shop.record("SUMMARY.json");
    assert_eq!(
        (&summary["acResults"][0]["evidence"], &summary["deepVerifyMeta"]["truncated"]),
        (&json!("executed"), &json!(true))
    );
    assert_eq!(shop.record("PROOF.json")["verdict"], "review");
    shop.ok("summary verify").says("MATCH");
}

#[test]
fn a_low_count_that_a_tokenizer_or_a_cache_explains_is_no_cut() {
    let service = Service::start();
    let shop = built_for_local(&service);
    for counts in [
        // This is one token for every eleven bytes, which runs of spaces allow.
        json!({"usage": {"prompt_tokens": 15_500}}),
        json!({"usage": {"prompt_tokens": 40, "prompt_tokens_details": {"cached_tokens": 18_000}}}),
        json!({"usage": {"prompt_tokens": 40}, "timings": {"prompt_n": 40, "cache_n": 18_000}}),
        json!({"usage": {"prompt_tokens": 0}, "error": null}),
        json!({}),
    ] {
        let shop = shop.copy().env("CADENCE_LOCAL_BASE_URL", &service.url).env("CADENCE_LOCAL_MODEL", "tiny");
        service.will([completion(&verdict(true).to_string(), counts.clone())]);
        shop.ok(DEEP);
        assert_eq!(shop.record("SUMMARY.json")["acResults"][0]["evidence"], "ai-verified", "{counts}");
    }
}

#[test]
fn an_error_inside_a_local_servers_success_keeps_its_message() {
    let service = Service::start();
    let shop = built_for_local(&service);
    shop.set("verifier.maxRetries", "1");
    let late = json!({"message": {"content": verdict(true).to_string()}, "error": {"code": 502, "message": "upstream died"}});
    for (body, cause, tries) in [
        (json!({"error": {"message": "no model is loaded"}}), "no model is loaded", 1),
        (json!({"error": "Unexpected endpoint"}), "Unexpected endpoint", 1),
        (json!({"object": "error", "message": "out of memory"}), "out of memory", 1),
        (json!({"choices": [late]}), "upstream died", 2),
    ] {
        service.will((0..tries).map(|_| http(200, body.clone())));
        shop.exits(1, DEEP).says(&format!("an error inside HTTP 200: {cause}"));
        assert_eq!(service.requests().len(), tries, "{cause}");
    }
}

/// A script that answers as Codex does.
fn codex_passes() -> String {
    let said = json!({"type": "item.completed", "item": {"type": "agent_message", "text": verdict(true).to_string()}});
    format!("cat <<'END'\n{said}\n{{\"type\":\"turn.completed\"}}\nEND")
}

#[test]
fn codex_keeps_the_users_provider_and_nothing_else_of_their_config() {
    let shop = Sandbox::shop().env("CADENCE_HOST_CLI_BIN", "codex");
    shop.set("verification.baseline", "off").set("verifier.provider", "host-cli").built();
    shop.write("out/codex/config.toml", &format!("model = 'm'\ntoken = {KEY}\n"));
    stand_in(&shop, "codex", &codex_passes()).exits(1, DEEP).says("config.toml:2").omits(KEY);
    assert!(!shop.has("out/args"));

    let config = format!(
        "profile = 'work'\nmodel = 'm'\nmodel_provider = 'other'\ncli_auth_credentials_store = 'keyring'\n\
         [profiles.work]\nmodel_provider = 'our.gateway'\n\
         [model_providers.other]\nname = 'other'\n\
         [model_providers.'our.gateway']\nbase_url = 'https://gateway.invalid'\n\
         experimental_bearer_token = '{KEY}'\nhttp_headers = {{ x-team = 'shop' }}\n\
         [mcp_servers.files]\ncommand = 'files'\n"
    );
    shop.write("out/codex/config.toml", &config);
    let refuses = "echo \"401 for $CADENCE_CODEX_SECRET_0 of $CADENCE_CODEX_SECRET_1\" | tee \"$CODEX_HOME/said\" >&2; exit 1";
    stand_in(&shop, "codex", refuses).exits(1, DEEP).says("401 for").omits(KEY);
    assert_eq!(shop.read("out/codex/said"), format!("401 for {KEY} of shop\n"));
    let args = shop.read("out/args");
    for wanted in [
        "[--ignore-user-config]",
        "[-c][agents.enabled=false]",
        "[-c][model_provider=\"our.gateway\"]",
        "[-c][model=\"m\"]",
        "[-c][cli_auth_credentials_store=\"keyring\"]",
        "[-c][model_providers={ \"our.gateway\" = { base_url = \"https://gateway.invalid\", \
         env_http_headers = { x-team = \"CADENCE_CODEX_SECRET_1\" }, env_key = \"CADENCE_CODEX_SECRET_0\" } }]",
    ] {
        assert!(args.contains(wanted), "{wanted} is not in {args}");
    }
    assert!(![KEY, "mcp_servers", "other"].iter().any(|unwanted| args.contains(unwanted)), "{args}");

    let older =
        "case \"$*\" in *agents.enabled*) echo 'invalid type: boolean\nin `agents`' >&2; exit 1; esac";
    stand_in(&shop, "codex", &format!("{older}\n{}", codex_passes())).ok(DEEP).says("deep-verify passed");
}

#[test]
fn a_failure_inside_an_agents_sandbox_names_the_sandbox() {
    let service = Service::start();
    let shop = built(&service);
    shop.set("verifier.maxRetries", "0").set("verifier.timeoutMs", "300");
    let nested = format!("{DEEP} --verifier host-cli");
    for (variable, host, limits_the_network) in [
        ("CODEX_SANDBOX_NETWORK_DISABLED", "Codex's sandbox", true),
        ("CODEX_SANDBOX", "Codex's sandbox", false),
        ("SANDBOX_RUNTIME", "Claude Code's sandbox", true),
    ] {
        let inside = shop.env(variable, "1");
        stand_in(&inside, "claude", "echo 'Connection error' >&2; exit 1")
            .exits(1, &nested)
            .says("Connection error")
            .says(host)
            .says("outside the sandbox")
            .omits("logged in");
        service.will([Step::Silence]);
        inside.exits(1, DEEP).says(if limits_the_network { host } else { "check that the service is up" });
    }

    // A service that answers is within reach, whatever the variables say.
    let inside = shop.env("CODEX_SANDBOX_NETWORK_DISABLED", "1");
    shop.set("verifier.timeoutMs", "60000");
    service.will([error(401, "authentication_error", None), says(verdict(true))]);
    inside.exits(1, DEEP).says("check ANTHROPIC_API_KEY").omits("sandbox");
    inside.ok(DEEP).says("deep-verify passed");
}
