//! The links between the README and the pages of the manual.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

fn top() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).to_owned()
}

fn manual_pages() -> Vec<PathBuf> {
    let mut pages: Vec<_> =
        fs::read_dir(top().join("docs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    assert!(pages.len() > 10);
    pages
}

/// The targets of a page's links and images, apart from addresses on the web.
fn relative_links(page: &Path) -> Vec<String> {
    let (text, mut links) = (fs::read_to_string(page).unwrap(), Vec::new());
    for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
        if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            && !dest_url.contains("://")
        {
            links.push(dest_url.to_string());
        }
    }
    links
}

/// The anchors that GitHub and GitLab give a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let (text, mut anchors, mut heading) = (fs::read_to_string(page).unwrap(), Vec::new(), String::new());
    for event in Parser::new(&text) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(words) | Event::Code(words) => heading += &words,
            Event::End(TagEnd::Heading(_)) => {
                let mut anchor = heading.to_lowercase().replace(' ', "-");
                anchor.retain(|sign| sign.is_alphanumeric() || "-_".contains(sign));
                anchors.push(anchor);
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in [vec![top().join("README.md")], manual_pages()].concat() {
        for link in relative_links(&page) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            if !target.exists() || !anchor.is_empty() && !anchors(&target).iter().any(|each| each == anchor) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
}

#[test]
fn the_readme_links_to_every_page() {
    let links = relative_links(&top().join("README.md"));
    for page in manual_pages() {
        assert!(links.iter().any(|link| top().join(link) == page), "{}", page.display());
    }
}
