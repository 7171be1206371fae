//! A client of the customer's API, for `upload --url` and `status --url`.
//!
//! Answers are kept as JSON, so that `--json` prints whatever a newer server adds to them.

use std::io::{Read, Seek, SeekFrom};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use fleet_formats::Input;
use fleet_model::{Hasher, UploadId};
use serde_json::Value;
use ureq::http::{Response, StatusCode};

use crate::files::LocalFile;

const ATTEMPTS: u32 = 4;
const PAUSE_WHEN_RATE_LIMITED: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);
const FIRST_POLL_PAUSE: Duration = Duration::from_millis(300);
const POLL_PAUSE_GROWTH: Duration = Duration::from_millis(100);
const LONGEST_POLL_PAUSE: Duration = Duration::from_secs(3);

pub struct Remote {
    uploads_url: String,
    authorization: String,
    agent: ureq::Agent,
}

impl Remote {
    /// The key comes from the environment, since other users of a machine can see a command's arguments.
    pub fn new(url: &str) -> Result<Self> {
        let parsed = url::Url::parse(url).context("--url")?;
        let is_local = matches!(parsed.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"));
        ensure!(
            parsed.scheme() == "https" || is_local,
            "--url must start with https://, or the key could be read on its way."
        );
        let key = std::env::var("FLEET_KEY").context("Put the tenant's key in FLEET_KEY")?;

        let mut config = fleet_outbound::config()
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_recv_response(Some(ANSWER_TIMEOUT));
        if is_local {
            config = config.proxy(None);
        }
        Ok(Self {
            uploads_url: format!("{}/v1/uploads", url.trim_end_matches('/')),
            authorization: format!("Bearer {}", key.trim()),
            agent: config.build().into(),
        })
    }

    /// Starts an upload, sends its file and completes it. `request` lacks only what the file itself says.
    /// Returns the upload's status.
    pub fn upload(&self, file: &LocalFile, id: &UploadId, mut request: Value) -> Result<Value> {
        let (sha256, size) = Hasher::read(file.bytes().stream()?)?;
        request["sha256"] = sha256.as_str().into();
        request["size"] = size.into();
        request["file_name"] = file.name.as_str().into();
        request["upload_id"] = id.as_str().into();

        let started = self.post("", &request)?;
        for part in started["parts"].as_array().into_iter().flatten() {
            self.send_part(file, part)?;
        }
        self.post(&format!("/{id}/complete"), &Value::Null)
    }

    pub fn status(&self, id: &UploadId) -> Result<Value> {
        self.get(&format!("/{id}"))
    }

    /// Asks again until the upload, whose last known status is `status`, is at rest.
    pub fn await_rest(&self, id: &UploadId, mut status: Value) -> Result<Value> {
        let mut pause = FIRST_POLL_PAUSE;
        while status["at_rest"] != true {
            std::thread::sleep(pause);
            pause = (pause + POLL_PAUSE_GROWTH).min(LONGEST_POLL_PAUSE);
            status = self.status(id)?;
        }
        Ok(status)
    }

    /// The status of every upload of this dataset and status. An empty text picks all.
    pub fn list(&self, dataset: &str, status: &str) -> Result<Vec<Value>> {
        let mut uploads = Vec::new();
        let mut cursor = String::new();
        loop {
            let page = self.get(&format!("?limit=100&after={cursor}&dataset={dataset}&status={status}"))?;
            uploads.extend(page["uploads"].as_array().into_iter().flatten().cloned());
            match page["next"].as_str() {
                Some(next) => cursor = next.to_owned(),
                None => return Ok(uploads),
            }
        }
    }

    /// A part's URL is its own permission, so the key is not sent there.
    fn send_part(&self, file: &LocalFile, part: &Value) -> Result<()> {
        let (Some(offset), Some(size)) = (part["offset"].as_u64(), part["size"].as_u64()) else {
            bail!("a part has no range");
        };
        let url = part["url"].as_str().unwrap_or_default();
        with_retries(|| {
            let mut opened = file.bytes().file()?;
            opened.seek(SeekFrom::Start(offset))?;
            let mut bytes = file.bytes().with_progress(offset, opened.take(size));
            let request = self.agent.put(url).header("content-length", size);
            request.send(ureq::SendBody::from_reader(&mut bytes)).context("sending the file")
        })?;
        Ok(())
    }

    fn get(&self, path: &str) -> Result<Value> {
        self.call(path, |url| self.agent.get(url).header("authorization", &self.authorization).call())
    }

    fn post(&self, path: &str, body: &Value) -> Result<Value> {
        self.call(path, |url| {
            let request = self.agent.post(url).header("authorization", &self.authorization);
            request.content_type("application/json").send(body.to_string())
        })
    }

    fn call(
        &self,
        path: &str,
        send: impl Fn(&str) -> Result<Response<ureq::Body>, ureq::Error>,
    ) -> Result<Value> {
        let url = format!("{}{path}", self.uploads_url);
        let answer = with_retries(|| send(&url).with_context(|| url.clone()))?;
        serde_json::from_slice(&answer).with_context(|| format!("{url} did not answer as Fleet does"))
    }
}

/// Every request of the API is safe to repeat. Returns the body of the answer that succeeded.
fn with_retries(mut send: impl FnMut() -> Result<Response<ureq::Body>>) -> Result<Vec<u8>> {
    let mut attempt = 1;
    loop {
        let result = send();
        match pause_before_retry(&result, attempt) {
            Some(pause) if attempt < ATTEMPTS => std::thread::sleep(pause),
            _ => return body_or_problem(result?),
        }
        attempt += 1;
    }
}

/// Returns None if another attempt would end the same way.
fn pause_before_retry(result: &Result<Response<ureq::Body>>, attempt: u32) -> Option<Duration> {
    match result {
        Ok(answer) if answer.status() == StatusCode::TOO_MANY_REQUESTS => Some(PAUSE_WHEN_RATE_LIMITED),
        Ok(answer) if !answer.status().is_server_error() => None,
        Ok(_) | Err(_) => Some(Duration::from_secs(attempt.into())),
    }
}

fn body_or_problem(mut answer: Response<ureq::Body>) -> Result<Vec<u8>> {
    let body = answer.body_mut().read_to_vec()?;
    if answer.status().is_success() {
        return Ok(body);
    }
    let problem: Value = serde_json::from_slice(&body).unwrap_or_default();
    bail!("{}: {}", answer.status(), problem["detail"].as_str().unwrap_or("the server gave no reason"))
}
