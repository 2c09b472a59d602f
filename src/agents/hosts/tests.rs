//! What must hold for every row of the table of hosts.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::hook::{AgentEvent, HookAnswer};
use super::{EditAction, Host, HostAdapter, HostCheck, HostSetup, commands, mcp_clients};
use crate::base::actor::Actor;
use crate::base::files;
use crate::base::report::Text;

#[test]
fn every_host_is_recognised_as_an_agent() {
    for host in Host::ALL {
        assert!(
            Actor::MARKERS.iter().any(|(_, actor)| actor.starts_with(&format!("agent:{host}"))),
            "add the variable that {host} sets in its shell to Actor::MARKERS, or its agent passes as a person"
        );
    }
}

#[test]
fn every_host_finds_and_removes_the_hooks_that_it_installed() {
    for host in Host::ALL {
        let (adapter, dir) = (host.adapter(), files::temporary_dir().unwrap());
        let (root, path) = (dir.path(), Path::new(adapter.settings_file()));
        let command = format!("git-cadence host hook {host}");
        assert_eq!(adapter.installed_hook_command(root).unwrap(), None, "{host}");

        adapter.edit_hooks(root, path, Some(&command)).unwrap().apply(root).unwrap();
        assert_eq!(adapter.installed_hook_command(root).unwrap().as_ref(), Some(&command), "{host}");
        assert!(!adapter.edit_hooks(root, path, Some(&command)).unwrap().changes_anything(), "{host}");
        assert_eq!(adapter.edit_hooks(root, path, None).unwrap().action, EditAction::Remove, "{host}");
    }
}

#[test]
fn every_host_recognises_the_commands_that_it_installed() {
    for &host in Host::ALL {
        let dir = files::temporary_dir().unwrap();
        let plan = |program| commands::edits(dir.path(), &HostSetup::defaults(host), program).unwrap();
        for edit in plan(Some("git cadence")) {
            edit.apply(dir.path()).unwrap();
        }
        assert!(plan(None).iter().all(|edit| edit.action == EditAction::Remove), "{host}");
    }
}

#[test]
fn every_host_passes_on_the_reason_for_a_block_and_rejects_a_broken_payload() {
    for host in Host::ALL {
        let adapter = host.adapter();
        let answer = HookAnswer { block: Some("not declared".into()), ..HookAnswer::default() };
        assert!(Text::of(&adapter.write_hook("", answer)).plain().contains("not declared"), "{host}");
        assert!(adapter.read_hook("{not json").is_err(), "{host}");
    }
}

#[test]
fn every_host_has_its_hooks_checked_under_names_of_its_own() {
    let mut names = BTreeSet::new();
    for host in Host::ALL {
        let adapter = host.adapter();
        let checks = adapter.doctor_checks();
        assert!(checks.iter().any(|(_, check)| matches!(check, HostCheck::Hooks)), "{host}");
        let own = [adapter.title(), adapter.settings_file(), adapter.reinstall_fix_id()];
        for name in checks.iter().map(|(name, _)| *name).chain(own) {
            assert!(names.insert(name), "{host} repeats {name}");
        }
    }
}

#[test]
fn every_mcp_client_has_one_row_and_starts_the_server() {
    let mut names = BTreeSet::new();
    for client in mcp_clients() {
        assert!(names.insert(client.name), "{} is listed twice", client.name);
        let snippet: Value = (client.snippet)(Path::new("/project"));
        assert!(snippet.to_string().contains(r#""mcp","serve""#), "{}", client.name);
    }
}

#[test]
fn only_codex_takes_a_dollar_word_for_a_skill() {
    let mentions = |adapter: &dyn HostAdapter| {
        let call =
            adapter.read_hook(r#"{"hook_event_name": "UserPromptSubmit", "prompt": "Now $lint, please"}"#);
        match call.unwrap().map(|call| call.event) {
            Some(AgentEvent::UserPrompt { skill_mentions }) => skill_mentions,
            _ => panic!("{} did not read a prompt", adapter.title()),
        }
    };
    assert_eq!(mentions(Host::Codex.adapter()), ["lint"]);
    assert!(mentions(Host::Claude.adapter()).is_empty());
}
