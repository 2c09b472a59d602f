//! Serves the pages to whoever has the address. Other sites in the same browser can reach a loopback
//! port too, hence the check of the Host header and the token.

use std::net::{Ipv4Addr, TcpListener};

use tiny_http::{Header, Method, Request, Response};

use super::layout;
use super::record_cache::RecordCache;
use super::site::BoardSite;
use crate::base::console::CapturedConsole;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::hash::sha256;
use crate::workflow::Context;

/// The HTTP server of the board, which listens on the loopback address.
pub struct BoardServer {
    http: tiny_http::Server,
    pub port: u16,
    /// The secret is the first segment of every path, so that relative links keep it. A cookie would be sent
    /// to every port of the host.
    token: String,
}

impl BoardServer {
    pub fn bind(port: u16) -> Result<Self> {
        let failed = || format!("could not listen on 127.0.0.1:{port}");
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).doing(failed);
        let listener = listener.map_err(|error| error.hint("choose another with --port, or leave it out"))?;
        let (port, mut secret) = (listener.local_addr().doing(failed)?.port(), [0; 16]);
        getrandom::fill(&mut secret)
            .map_err(|error| Error::new(format!("could not make a token: {error}")))?;
        let http = tiny_http::Server::from_listener(listener, None).doing(failed)?;
        Ok(Self { http, port, token: format!("{:032x}", u128::from_le_bytes(secret)) })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}{}", self.port, self.home())
    }

    fn home(&self) -> String {
        format!("/{}/", self.token)
    }

    pub fn run(self, cx: &Context) -> Result<()> {
        let mut records = RecordCache::default();
        // The cache is filled now so that the first request need not wait for it. An error is ignored,
        // because each page reports it again.
        cx.project().and_then(|project| records.refresh(&project)).ok();
        loop {
            let request = self.http.recv().doing(|| "the board could not take a request")?;
            // The request is leaked, because dropping it would allocate room for the whole body that it
            // announces.
            if request.body_length().is_some_and(|length| length > 1 << 20) {
                std::mem::forget(request);
                continue;
            }
            let (status, body) = match self.authorize(&request) {
                Ok(file) => page(cx, &mut records, &self.home(), file),
                Err((status, why)) => (status, layout::error_page(&Error::new(why), None)),
            };
            let mut response =
                Response::from_string(body).with_status_code(status).with_chunked_threshold(usize::MAX);
            let headers = [
                ("Content-Type", "text/html; charset=utf-8"),
                ("Cache-Control", "no-store"),
                ("X-Content-Type-Options", "nosniff"),
                ("X-Frame-Options", "DENY"),
                ("Cross-Origin-Resource-Policy", "same-origin"),
            ];
            for header in headers.iter().flat_map(|&(name, value)| Header::from_bytes(name, value)) {
                response.add_header(header);
            }
            // Each response has its own thread, so that a client which stalls or leaves delays no other.
            std::thread::spawn(move || request.respond(response).ok());
        }
    }

    /// Checks the request, and returns the file name of the page that it asks for.
    fn authorize<'r>(&self, request: &'r Request) -> Result<&'r str, (u16, &'static str)> {
        let hosts = request.headers().iter().filter(|header| header.field.equiv("Host"));
        let hosts: Vec<_> = hosts.map(|header| header.value.as_str().to_lowercase()).collect();
        if !["127.0.0.1", "localhost"].iter().any(|name| hosts == [format!("{name}:{}", self.port)]) {
            return Err((403, "the board answers only to 127.0.0.1 and localhost"));
        }
        let path = request.url().split('?').next().unwrap_or_default().trim_start_matches('/');
        // Hashes are compared so that the time taken reveals nothing about the token.
        let file = path.split_once('/').filter(|(token, _)| sha256(token) == sha256(&self.token));
        let (_, file) = file.ok_or((403, "open the whole address that `git cadence board` printed"))?;
        match request.method() {
            Method::Get | Method::Head => Ok(file),
            _ => Err((405, "the board only reads")),
        }
    }
}

/// The project is opened anew each time, so that a page is never older than its request.
fn page(cx: &Context, records: &mut RecordCache, home: &str, file: &str) -> (u16, String) {
    let project = Context { dir: cx.dir.clone(), console: &CapturedConsole::default() }.project();
    let answer = project.and_then(|project| {
        let site = BoardSite::read(&project, records, true)?;
        let page = site.pages().into_iter().find(|page| file.is_empty() || page.file() == file);
        Ok(match page.map(|page| site.render(&page)) {
            Some(Ok(html)) => (200, html),
            Some(Err(html)) => (500, html),
            None => {
                (404, layout::error_page(&Error::new("The board has no page at this address."), Some(home)))
            }
        })
    });
    answer.unwrap_or_else(|error| (500, layout::error_page(&error, Some(home))))
}
