//! Keeps what would go to EventBridge and to SES in two files of the home, with one line of JSON for each
//! notice.

use std::fs::{self, File, OpenOptions};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use fleet_model::TenantId;
use fleet_store::records::Event;
use fleet_store::{Mail, Notices, Result};
use serde_json::{Value, json};

use crate::folder::Scratch;

pub struct NoticeFiles {
    events: PathBuf,
    mail: PathBuf,
}

impl NoticeFiles {
    pub fn new(home: &Path) -> Self {
        Self { events: home.join("events.jsonl"), mail: home.join("mail.jsonl") }
    }

    /// Removes the tenant's lines from both files. The caller must hold the home's lock exclusively.
    pub fn erase_tenant(&self, tenant: &TenantId, scratch: &Scratch) -> Result<()> {
        let tenant_field = format!(r#""tenant_id":"{tenant}""#);
        for path in [&self.events, &self.mail] {
            if path.exists() {
                remove_lines_containing(path, &tenant_field, scratch)?;
            }
        }
        Ok(())
    }
}

impl Notices for NoticeFiles {
    fn send(&self, event: &Event) -> Result<()> {
        let line = json!({"source": "fleet", "detail-type": event.title(), "detail": event});
        append_line(&self.events, &line)
    }

    fn mail(&self, mail: &Mail) -> Result<()> {
        append_line(&self.mail, &json!(mail))
    }
}

fn append_line(path: &Path, line: &Value) -> Result<()> {
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    file.lock()?;
    let length_before = file.metadata()?.len();

    if let Err(error) = file.write_all(format!("{line}\n").as_bytes()) {
        // A line that a full disk has cut short would spoil the next line too, so it is taken back.
        file.set_len(length_before).ok();
        return Err(error.into());
    }
    Ok(())
}

/// The file is replaced in one step, so a killed process leaves either all of the old lines or all of the
/// new.
fn remove_lines_containing(path: &Path, text: &str, scratch: &Scratch) -> Result<()> {
    let mut writer = BufWriter::new(scratch.new_file()?);
    for line in BufReader::new(File::open(path)?).lines() {
        let line = line?;
        if !line.contains(text) {
            writeln!(writer, "{line}")?;
        }
    }

    let replacement = writer.into_inner().map_err(|error| error.into_error())?;
    fs::rename(replacement.path(), path)?;
    Ok(())
}
