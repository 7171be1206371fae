//! A client of the customer's API, for `upload --url` and `status --url`.

use std::io::{Read, Seek, SeekFrom};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use fleet_model::UploadId;
use fleet_tabular::Input;
use serde_json::Value;
use ureq::http::Response;

use crate::commands::status::exit_at_rest;
use crate::files::LocalFile;
use crate::{Exit, Global, show};

const ATTEMPTS: u32 = 4;

pub struct Remote {
    url: String,
    key: String,
    agent: ureq::Agent,
}

/// Every request of the API is safe to repeat.
fn persist(mut attempt: impl FnMut() -> Result<Response<ureq::Body>>) -> Result<Vec<u8>> {
    for left in (0..ATTEMPTS).rev() {
        let pause = match attempt() {
            Ok(mut answer) if answer.status().is_success() => return Ok(answer.body_mut().read_to_vec()?),
            Ok(answer) if left > 0 && answer.status() == 429 => 30,
            Ok(mut answer) if left == 0 || !answer.status().is_server_error() => {
                let problem: Value =
                    serde_json::from_slice(&answer.body_mut().read_to_vec()?).unwrap_or_default();
                bail!(
                    "{}: {}",
                    answer.status(),
                    problem["detail"].as_str().unwrap_or("the server gave no reason")
                );
            }
            Err(error) if left == 0 => return Err(error),
            _ => u64::from(ATTEMPTS - left),
        };
        std::thread::sleep(Duration::from_secs(pause));
    }
    unreachable!("the last attempt returns")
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
        let config = fleet_outbound::config()
            .timeout_connect(Some(Duration::from_secs(15)))
            .timeout_recv_response(Some(Duration::from_secs(120)));
        let config = if is_local { config.proxy(None) } else { config };
        Ok(Self {
            url: format!("{}/v1/uploads", url.trim_end_matches('/')),
            key: format!("Bearer {}", key.trim()),
            agent: config.build().into(),
        })
    }

    fn call(&self, path: &str, body: Option<&Value>) -> Result<Value> {
        let url = format!("{}{path}", self.url);
        let answer = persist(|| {
            match body {
                Some(body) => self
                    .agent
                    .post(&url)
                    .header("authorization", &self.key)
                    .content_type("application/json")
                    .send(body.to_string()),
                None => self.agent.get(&url).header("authorization", &self.key).call(),
            }
            .with_context(|| url.clone())
        })?;
        serde_json::from_slice(&answer).with_context(|| format!("{url} did not answer as Fleet does"))
    }

    /// `request` lacks only what the file itself says.
    pub fn upload(
        &self,
        global: &Global,
        file: &LocalFile,
        mut request: Value,
        id: &UploadId,
        waits: bool,
    ) -> Result<Exit> {
        let (sha256, size) = fleet_model::Hasher::read(file.stream()?)?;
        (request["sha256"], request["size"]) = (sha256.as_str().into(), size.into());
        (request["file_name"], request["upload_id"]) = (file.name.as_str().into(), id.as_str().into());
        for part in self.call("", Some(&request))?["parts"].as_array().into_iter().flatten() {
            let (offset, size) =
                part["offset"].as_u64().zip(part["size"].as_u64()).context("a part has no range")?;
            persist(|| {
                let mut bytes = file.file()?;
                bytes.seek(SeekFrom::Start(offset))?;
                let put =
                    self.agent.put(part["url"].as_str().unwrap_or_default()).header("content-length", size);
                put.send(ureq::SendBody::from_reader(&mut file.watched(offset, bytes.take(size))))
                    .context("sending the file")
            })?;
        }
        let mut status = self.call(&format!("/{id}/complete"), Some(&Value::Null))?;
        for pause in (300..).step_by(100) {
            if !waits || status["at_rest"] == true {
                break;
            }
            std::thread::sleep(Duration::from_millis(pause.min(3000)));
            status = self.call(&format!("/{id}"), None)?;
        }
        print(global, &status);
        if !waits {
            return Ok(Exit::Done);
        }
        let customer_status = text(&status, "customer_status").parse().context("the API gave no status")?;
        Ok(exit_at_rest(customer_status, status["held"] == true, status["failed"] == true))
    }

    /// One upload, or else all that the query picks.
    pub fn status(&self, global: &Global, id: Option<&UploadId>, query: &str) -> Result<Exit> {
        if let Some(id) = id {
            print(global, &self.call(&format!("/{id}"), None)?);
            return Ok(Exit::Done);
        }
        let (mut uploads, mut after) = (Vec::new(), Some(String::new()));
        while let Some(cursor) = after {
            let page = self.call(&format!("?limit=100&after={cursor}{query}"), None)?;
            uploads.extend(page["uploads"].as_array().into_iter().flatten().cloned());
            after = page["next"].as_str().map(str::to_owned);
        }
        let row = |upload: &Value| {
            [
                text(upload, "upload_id"),
                text(upload, "dataset"),
                text(upload, "schema_version"),
                standing(upload),
            ]
        };
        match (global.json, uploads.is_empty()) {
            (true, _) => drop(show::json(&uploads)),
            (_, true) => say!("No uploads."),
            (_, false) => show::table(&["UPLOAD", "DATASET", "VERSION", "STATUS"], uploads.iter().map(row)),
        }
        Ok(Exit::Done)
    }
}

fn text(status: &Value, name: &str) -> String {
    status[name].as_str().unwrap_or_default().into()
}

fn standing(status: &Value) -> String {
    let left_out = status["rejected_rows"].as_u64().filter(|rows| *rows > 0);
    let detail = match (status["error_code"].as_str(), status["row_count"].as_u64()) {
        (Some(code), _) => format!(" ({code})"),
        (_, Some(rows)) => format!(
            " ({}{})",
            show::count(rows, "row"),
            left_out.map_or(String::new(), |bad| format!(", {} left out", show::count(bad, "bad row")))
        ),
        _ => String::new(),
    };
    let failure =
        if status["failed"] == true { ", but Fleet failed, and its operator must see to it" } else { "" };
    format!("{}{detail}{failure}", status["customer_status"].as_str().unwrap_or("Not completed"))
}

fn print(global: &Global, status: &Value) {
    if global.json {
        show::json(status);
        return;
    }
    say!("{}: {}", text(status, "upload_id"), standing(status));
    status["message"].as_str().into_iter().for_each(|message| say!("  {message}"));
}
