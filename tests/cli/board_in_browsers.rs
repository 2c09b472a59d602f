//! The board in real browsers.

use serde_json::{Value, json};

use crate::board::{HOSTILE, Served, busy_shop, crawl};
use crate::board_backlog::related_shop;
use crate::browser::Browser;
use crate::faults::eventually;
use crate::firefox::Firefox;
use crate::support::*;

/// An expression for the first link of each item that can be seen.
const VISIBLE_ITEMS: &str = "[...document.querySelectorAll('[data-item] > a')].filter(a => a.checkVisibility()).map(a => a.textContent)";

fn static_pages(shop: &Sandbox) -> String {
    shop.ok("board --out ../site");
    format!("file://{}/site/", shop.dir.parent().unwrap().display())
}

/// Tries the searches, the links with filters and the graph of [`related_shop`] in any browser.
fn searches_find_what_they_promise(shop: &Sandbox, open: impl Fn(&str), eval: impl Fn(&str) -> Value) {
    let files = static_pages(shop.settled());
    let items = |page: &str| {
        open(&format!("{files}{page}"));
        eval(VISIBLE_ITEMS)
    };
    assert_eq!(items("backlog.html").as_array().unwrap().len(), 4);
    assert_eq!(items("backlog.html?q=dropped"), json!(["Dropped"]));
    assert_eq!(items("slices.html?q=negative"), json!(["01-cap/01-01"]));
    assert_eq!(items("slices.html?q=positive"), json!([]));
    assert_eq!(items("slices.html?stage=settled&verdict=pass"), json!(["01-cap/01-01"]));

    open(&format!("{files}index.html"));
    let link = eval("document.querySelector('.needs a').getAttribute('href')");
    assert_eq!(items(link.as_str().unwrap()), json!(["Undecided"]));

    open(&format!("{files}graph.html"));
    let fits = "[...document.querySelectorAll('.node')].map(box => \
        box.clientHeight > 0 && box.scrollHeight <= box.clientHeight && box.scrollWidth <= box.clientWidth)";
    assert_eq!(eval(fits), json!([true, true, true]));
}

#[test]
#[ignore = "needs chromium"]
fn in_a_browser_it_filters_by_keyboard_fits_a_phone_and_follows_the_loop() {
    let shop = busy_shop();
    let (files, served, browser) = (static_pages(&shop), Served::start(&shop), Browser::start(&shop));
    let names = crawl(|name| served.page(name));
    browser.call(
        "Emulation.setDeviceMetricsOverride",
        json!({"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": false}),
    );
    for base in [&served.url, &files] {
        for (scheme, ground) in [("light", "rgb(246, 247, 249)"), ("dark", "rgb(18, 22, 29)")] {
            browser.call(
                "Emulation.setEmulatedMedia",
                json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
            );
            for (name, _) in &names {
                browser.open(&format!("{base}{name}"));
                let seen = browser.eval("[getComputedStyle(document.body).backgroundColor, document.documentElement.scrollWidth <= innerWidth, document.scripts.length]");
                assert_eq!(seen, json!([ground, true, 1]), "{name}");
            }
        }
        browser.open(&format!("{base}backlog.html"));
        let cards = || {
            browser.eval("[...document.querySelectorAll('.card > a')].filter(a => a.checkVisibility()).map(a => a.innerText)")
        };
        assert_eq!(cards().as_array().unwrap().len(), 2);
        for key in "/ROUND".chars() {
            browser.press(&key.to_string());
        }
        assert_eq!(cards(), json!(["**Round** [prices](javascript:alert(2))"]));
        browser.open(&format!("{base}backlog.html?priority=high"));
        assert_eq!(cards(), json!([HOSTILE]));
        browser.press("Tab");
        assert_eq!(browser.eval("document.activeElement.innerText"), "Skip to the content");
    }

    browser.open(&served.url);
    let shows = |text: &str| {
        eventually(text, || browser.eval("document.body.innerText").as_str().unwrap().contains(text))
    };
    shows("Nothing waits for you");
    shop.git("worktree add --quiet -b beside ../beside");
    let beside = shop.at("../beside");
    beside.ok("draft new 02-tax 01");
    beside.write(".cadence/phases/02-tax/02-01-DRAFT.md", &plan("02-tax", "02-01", "`src/tax.sh`"));
    shows("02-tax/02-01 waits for approval");
    beside.ok("draft approve");
    beside.ok("ask 'Which rate?'");
    shows("asks: Which rate?");
    assert_eq!(browser.complaints(), Vec::<Value>::new());
    drop(served);
    shows("The board has stopped");
}

#[test]
#[ignore = "needs chromium"]
fn in_chromium_searches_unfold_their_hits_and_the_graph_holds_its_titles() {
    let shop = related_shop();
    let browser = Browser::start(&shop);
    searches_find_what_they_promise(&shop, |url| browser.open(url), |expression| browser.eval(expression));
    assert_eq!(browser.complaints(), Vec::<Value>::new());
}

#[test]
#[ignore = "needs chromium"]
fn an_open_tab_is_not_live_once_the_board_has_restarted_on_its_port() {
    let shop = Sandbox::shop();
    let (first, browser) = (Served::start(&shop), Browser::start(&shop));
    let pulse = || browser.eval("document.getElementById('pulse').textContent").as_str().unwrap().to_owned();
    browser.open(&first.url);
    eventually("a live page", || pulse() == "Live");
    let port = first.host.split_once(':').unwrap().1.to_owned();
    drop(first);
    let second = Served::with(&shop, &format!("--port {port}"));
    eventually("word of the restart", || pulse().contains("was restarted"));
    assert_eq!(browser.eval("document.querySelector('h1').textContent"), "Needs a person");
    browser.open(&second.url);
    eventually("a live page", || pulse() == "Live");
}

#[test]
#[ignore = "needs firefox-esr"]
fn in_firefox_the_static_pages_have_their_style_and_script_and_fit_a_narrow_window() {
    let shop = busy_shop();
    let (files, firefox) = (static_pages(&shop), Firefox::start(&shop));
    firefox.call("WebDriver:SetWindowRect", json!({"width": 500, "height": 800}));
    for (name, _) in crawl(|name| shop.read(&format!("../site/{name}"))) {
        firefox.open(&format!("{files}{name}"));
        // The content policy would block a style or a script whose hash Firefox works out differently.
        let seen = firefox.eval(
            "[getComputedStyle(document.body).backgroundColor, document.querySelector('search[hidden]'), \
              document.documentElement.scrollWidth <= innerWidth, innerWidth <= 500, document.scripts.length]",
        );
        assert_eq!(seen, json!(["rgb(246, 247, 249)", null, true, true, 1]), "{name}");
    }
    firefox.open(&format!("{files}backlog.html"));
    firefox.type_keys("/round");
    assert_eq!(firefox.eval(VISIBLE_ITEMS), json!(["**Round** [prices](javascript:alert(2))"]));
    assert_eq!(firefox.eval("location.search"), "?q=round");
    firefox.open(&format!("{files}backlog.html?priority=high"));
    assert_eq!(firefox.eval(VISIBLE_ITEMS), json!([HOSTILE]));

    searches_find_what_they_promise(
        &related_shop(),
        |url| firefox.open(url),
        |expression| firefox.eval(expression),
    );
}
