//! The board, served and static.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use regex::Regex;
use serde_json::Value;

use crate::faults::eventually;
use crate::support::*;

pub const HOSTILE: &str = "<script>alert(1)</script>";
const MAIN: [&str; 6] = ["index", "slices", "backlog", "graph", "decisions", "trends"];

pub struct Served {
    child: Child,
    pub url: String,
    pub host: String,
}

impl Served {
    pub fn start(shop: &Sandbox) -> Self {
        Self::with(shop, "")
    }

    pub fn with(shop: &Sandbox, flags: &str) -> Self {
        let mut child = shop
            .command(BINARY, &format!("board --json {flags}"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let told: Value = serde_json::from_str(&line).unwrap();
        Self { child, url: told["url"].as_str().unwrap().into(), host: format!("127.0.0.1:{}", told["port"]) }
    }

    fn path(&self, file: &str) -> String {
        format!("{}{file}", self.url.strip_prefix(&format!("http://{}", self.host)).unwrap())
    }

    fn ask(&self, request: &str, host: &str) -> (u16, String) {
        let (mut stream, mut answer) = (TcpStream::connect(&self.host).unwrap(), String::new());
        write!(stream, "{request} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer)
    }

    #[track_caller]
    pub fn page(&self, file: &str) -> String {
        let (status, answer) = self.ask(&format!("GET {}", self.path(file)), &self.host);
        assert_eq!(status, 200, "{file}: {answer}");
        answer
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

/// The board's static pages, as they were when this was made.
pub struct Site(Sandbox);

impl Site {
    pub fn of(shop: &Sandbox) -> Self {
        shop.ok("board --out ../site");
        Self(shop.at("../site"))
    }

    /// The content of the one page whose file name starts so.
    #[track_caller]
    pub fn page(&self, start: &str) -> Html {
        let names = std::fs::read_dir(&self.0.dir).unwrap().map(|entry| entry.unwrap().file_name());
        let names = names.map(|name| name.into_string().unwrap()).filter(|name| name.starts_with(start));
        let [name] = <[_; 1]>::try_from(Vec::from_iter(names)).unwrap();
        Html(self.0.read(&name).split("<main").nth(1).unwrap().split_once('>').unwrap().1.into())
            .before("</main>")
    }
}

/// A part of a page.
#[derive(Clone)]
pub struct Html(pub String);

impl Html {
    fn before(&self, end: &str) -> Self {
        Self(self.0.split(end).next().unwrap().into())
    }

    /// What a reader sees.
    pub fn text(&self) -> String {
        let blocks = Regex::new(r"</(p|h\d|li|div|t[dhr]|pre|d[td])>").unwrap().replace_all(&self.0, " ");
        let text = Regex::new(r"<[^>]*>").unwrap().replace_all(&blocks, "").replace("&quot;", "\"");
        Vec::from_iter(text.split_whitespace()).join(" ")
    }

    /// What follows a heading, up to the next one.
    #[track_caller]
    pub fn section(&self, heading: &str) -> Self {
        let found = Regex::new(&format!(r"<h[12]>{heading}</h[12]>")).unwrap().find(&self.0);
        let found = found.unwrap_or_else(|| panic!("no heading {heading:?} in {}", self.text()));
        Self(self.0[found.end()..].into()).before("<h2>")
    }

    pub fn rows(&self) -> Vec<Self> {
        self.0.split("<li").skip(1).map(|rest| Self(format!("<li{rest}")).before("</li>")).collect()
    }

    #[track_caller]
    pub fn row(&self, text: &str) -> Self {
        let found = self.rows().into_iter().find(|row| row.text().contains(text));
        found.unwrap_or_else(|| panic!("no row has {text:?} in {}", self.text()))
    }

    /// The words of the badges that have this colour.
    pub fn tags(&self, tone: &str) -> Vec<String> {
        let start = format!("class=\"tag {tone}\">");
        self.0.split(&start).skip(1).map(|rest| rest.split('<').next().unwrap().into()).collect()
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.text().contains(text), "no {text:?} in: {}", self.text());
        self
    }

    #[track_caller]
    pub fn omits(&self, text: &str) -> &Self {
        assert!(!self.text().contains(text), "{text:?} is in: {}", self.text());
        self
    }

    #[track_caller]
    pub fn has(&self, markup: &str) -> &Self {
        assert!(self.0.contains(markup), "no {markup:?} in: {}", self.0);
        self
    }
}

/// A settled slice with a refusal, an amendment and a bypass; a backlog; and markup wherever text can go.
pub fn busy_shop() -> Sandbox {
    let shop = Sandbox::shop();
    let first = shop.recommend(HOSTILE, "--priority high");
    let second = shop.recommend("**Round** [prices](javascript:alert(2))", "");
    shop.ok(&format!("recommendation relate {second} depends-on {first}"));
    let [old, new] = ["Old", "New"].map(|age| {
        shop.add(&format!("decision add --rec {first} --title '{age} way' --rationale '{HOSTILE}'"))
    });
    shop.ok(&format!("decision supersede {old} --by {new}"));
    shop.set("name", HOSTILE).commit("Name it").git("branch --force main");
    shop.approved().ok(&format!("done T1 --notes '{HOSTILE}'"));
    shop.exits(1, "settle run");
    shop.replace(PLAN, "No price is", &format!("{HOSTILE} \u{202e}is"))
        .work()
        .ok("settle run --allow-stale-draft");
    shop.commit("Cap");
    shop
}

fn links(html: &str) -> Vec<&str> {
    let targets = html.split(" href=\"").skip(1).map(|rest| rest.split(['"', '#', '?']).next().unwrap());
    targets.filter(|target| !["", "data:,"].contains(target)).collect()
}

/// Every page that links lead to from the first, by name.
pub fn crawl(read: impl Fn(&str) -> String) -> Vec<(String, String)> {
    let (mut pages, mut pending) = (Vec::<(String, String)>::new(), vec!["index.html".to_owned()]);
    while let Some(name) = pending.pop() {
        if pages.iter().all(|(seen, _)| *seen != name) {
            let html = read(&name);
            pending.extend(links(&html).into_iter().map(str::to_owned));
            pages.push((name, html));
        }
    }
    pages
}

#[test]
fn the_served_and_the_static_board_show_the_same_and_users_text_stays_text() {
    let shop = busy_shop();
    let (before, served) = (shop.git("for-each-ref"), Served::start(&shop));
    assert_eq!(shop.json("board --out ../site")["pages"], 10);
    for pages in [crawl(|name| served.page(name)), crawl(|name| shop.read(&format!("../site/{name}")))] {
        assert_eq!(pages.len(), 10);
        for (name, html) in &pages {
            assert!(
                !html.contains(HOSTILE) && !html.contains('\u{202e}') && !html.contains(" src="),
                "{name}"
            );
        }
        for (start, words) in [
            (
                "backlog",
                &["&lt;script&gt;alert(1)&lt;/script&gt;</a>", "**Round** [prices]", "Waits for"][..],
            ),
            ("graph", &["class=\"depends-on\"", ">blocked<"]),
            ("decisions", &["Superseded by", "Supersedes"]),
            (
                "slice-",
                &[
                    "test_cap",
                    "proven",
                    "<del>-No price is",
                    "--allow-stale-draft",
                    ">refused<",
                    "build-test-must-pass",
                ],
            ),
            ("trends", &["executed 1", "refused 1", "bypasses 1", "draft-read"]),
        ] {
            let (_, html) = pages.iter().find(|(name, _)| name.starts_with(start)).unwrap();
            for word in words.iter() {
                assert!(html.contains(word), "{start} lacks {word}");
            }
        }
    }
    assert_eq!([shop.git("for-each-ref"), shop.git("status --porcelain")], [before, String::new()]);
}

#[test]
fn the_server_wants_its_own_host_its_token_and_a_read() {
    let shop = Sandbox::shop();
    let served = Served::start(&shop);
    let (home, host) = (served.path(""), served.host.as_str());
    let port = host.split_once(':').unwrap().1;
    for (request, host, expected) in [
        (format!("GET {home}"), format!("localhost:{port}"), 200),
        (format!("GET {home}"), format!("rebound.invalid:{port}"), 403),
        (format!("GET {home}"), format!("{host}\r\nHost: rebound.invalid"), 403),
        ("GET /index.html".into(), host.into(), 403),
        (format!("GET /{}/index.html", "0".repeat(32)), host.into(), 403),
        (format!("POST {home}"), host.into(), 405),
        (format!("GET {home}../.cadence/config.json"), host.into(), 404),
    ] {
        let (status, answer) = served.ask(&request, &host);
        assert_eq!((status, answer.contains("shop")), (expected, expected == 200), "{request} for {host}");
    }
    assert_ne!(Served::start(&shop).path(""), home);
    shop.exits(1, &format!("board --port {port}")).says(&format!("could not listen on {host}"));
    for name in &MAIN {
        assert!(served.page(&format!("{name}.html")).contains("<code>git cadence "), "{name}")
    }
    shop.write(".cadence/config.json", "{");
    assert!(served.ask(&format!("GET {home}"), host).1.contains("config.json"));
}

#[test]
fn a_missing_page_leads_back_to_the_board_and_a_refused_request_does_not() {
    let shop = Sandbox::shop();
    let served = Served::start(&shop);
    let home = served.path("");
    let (status, missing) = served.ask(&format!("GET {home}no/such.html"), &served.host);
    assert_eq!(status, 404);
    assert!(missing.contains(&format!("<a href=\"{home}\">Back to the board</a>")), "{missing}");
    for link in links(&missing) {
        assert_eq!(served.ask(&format!("GET {link}"), &served.host).0, 200, "{link}");
    }
    let (_, refused) = served.ask("GET /index.html", &served.host);
    assert!(!refused.contains(&home) && refused.contains("<code>git cadence board</code>"), "{refused}");
}

#[test]
fn our_own_sentences_show_code_and_no_backticks() {
    let shop = busy_shop();
    shop.ok("draft new 02-tax 01");
    shop.write(".cadence/phases/02-tax/02-01-DRAFT.md", &plan("02-tax", "02-01", "`src/tax.sh`"));
    shop.ok("draft approve");
    shop.ok("done T1");
    shop.exits(1, "settle");
    shop.write(".cadence/handoff/SESSION-2026-03-01-cap.md", "# Handoff\n");
    let site = Site::of(&shop);
    site.page("index").has("<code>git cadence import</code>").has("<code>02-01/AC-1</code>").omits("`");
    site.page("slice-01").has("<code>test_cap</code> (tests/cap.sh:2) fails");
    for start in ["slice-01", "slice-02"] {
        site.page(start).before("<h2>Amendments").before("<h2>Sources").omits("`");
    }
}

#[test]
fn a_static_board_replaces_an_earlier_one_and_nobody_elses_files() {
    let shop = Sandbox::shop();
    shop.ok("draft new --title Brief");
    shop.write("../site/mine.html", "mine").ok("board --out ../site").says("Wrote 8 pages");
    shop.ok("undo");
    shop.ok("board --out ../site");
    assert_eq!(shop.sh("ls ../site | grep -e mine -e slice-").stdout, "mine.html\n");
    shop.write("../site/graph.html", "mine")
        .exits(2, "board --out ../site")
        .says("graph.html is there already");
    assert_eq!(shop.read("../site/graph.html"), "mine");
}

#[test]
fn a_settle_shows_while_it_runs_and_its_refusal_after() {
    let shop = Sandbox::shop();
    let waits = "touch ../began; while [ ! -f ../go ]; do sleep 0.05; done; false";
    shop.built().set("verification.testCommand", waits).ok("settle run --background");
    let now = || {
        shop.ok("board --out ../site");
        shop.read("../site/index.html")
    };
    eventually("the tests", || shop.has("../began"));
    let during = now();
    shop.write("../go", "").exits(1, "wait");
    assert!(during.contains(">settling<") && !during.contains(">refused<"));
    assert!(!now().contains(">settling<") && now().contains("by build-test-must-pass"));
}
