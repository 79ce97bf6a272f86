//! A static file server on the loopback address. Like a plain host, it sends no special headers.

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Component, Path};
use std::sync::Arc;
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};
use tiny_http::{Method, Request};

/// Serves until it is dropped.
pub struct Server {
    http: Arc<tiny_http::Server>,
    origin: String,
}

impl Server {
    /// Listens on `port`, or on any free one if that is 0. `file` gives the body for a path such
    /// as `/index.html`, or `None` for "not found".
    pub fn start(
        port: u16,
        file: impl Fn(&str) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}"))?;
        let origin = format!("http://{}", listener.local_addr()?);
        let http =
            tiny_http::Server::from_listener(listener, None).map_err(|error| anyhow!(error))?;
        let http = Arc::new(http);

        let (incoming, file) = (Arc::clone(&http), Arc::new(file));
        thread::spawn(move || {
            for request in incoming.incoming_requests() {
                let file = Arc::clone(&file);
                thread::spawn(move || respond(request, &*file));
            }
        });
        Ok(Self { http, origin })
    }

    /// Such as `http://127.0.0.1:8080`.
    pub fn origin(&self) -> &str {
        &self.origin
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.http.unblock();
    }
}

/// The file at a request's `path` under `folder`. Nothing outside the folder can be named.
pub fn read(folder: &Path, path: &str) -> Option<Vec<u8>> {
    let relative = Path::new(path.strip_prefix('/')?);
    let inside = |part| matches!(part, Component::Normal(_));
    if !relative.components().all(inside) {
        return None;
    }
    fs::read(folder.join(relative)).ok()
}

fn respond(request: Request, file: &impl Fn(&str) -> Option<Vec<u8>>) {
    let mut path = request.url().split('?').next().unwrap_or("/").to_owned();
    if path.ends_with('/') {
        path.push_str("index.html");
    }
    let (status, kind, body) = match (request.method(), file(&path)) {
        (Method::Get | Method::Head, Some(body)) => ("200 OK", content_type(&path), body),
        _ => ("404 Not Found", "text/plain", b"Not found\n".to_vec()),
    };
    // tiny_http can leave a new connection waiting behind idle ones, and its own responses cannot
    // ask for the connection to be closed.
    let mut response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    )
    .into_bytes();
    if *request.method() != Method::Head {
        response.extend(body);
    }
    let mut writer = request.into_writer();
    // A browser that has left needs no answer.
    _ = writer.write_all(&response).and_then(|()| writer.flush());
}

fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("jpg") => "image/jpeg",
        Some("js") => "text/javascript",
        Some("wasm") => "application/wasm",
        _ => "application/octet-stream",
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::net::TcpStream;

    use super::*;

    #[test]
    fn reads_only_inside_the_folder() {
        let package = std::env::current_dir().unwrap();
        let folder = package.join("src");
        assert!(read(&folder, "/server.rs").is_some());
        assert!(read(&folder, "/../Cargo.toml").is_none());
        assert!(
            read(
                &folder,
                &format!("/{}", package.join("Cargo.toml").display())
            )
            .is_none()
        );
    }

    #[test]
    fn answers_with_the_file_and_its_type() {
        let known = ["/sub/index.html", "/sub/page.wasm"];
        let server =
            Server::start(0, move |path| known.contains(&path).then(|| path.into())).unwrap();
        let get = |target: &str| {
            let mut stream =
                TcpStream::connect(server.origin().trim_start_matches("http://")).unwrap();
            write!(stream, "GET {target} HTTP/1.1\r\nConnection: close\r\n\r\n").unwrap();
            let mut response = String::new();
            stream.read_to_string(&mut response).unwrap();
            response
        };
        assert!(get("/sub/?backend=cpu").ends_with("\r\n\r\n/sub/index.html"));
        assert!(get("/sub/page.wasm").contains("Content-Type: application/wasm\r\n"));
        assert!(get("/other").starts_with("HTTP/1.1 404"));
    }
}
