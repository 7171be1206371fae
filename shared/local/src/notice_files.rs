//! Keeps what would go to EventBridge and to SES in two files of the home, with one line of JSON for each
//! notice.

use std::fs::{self, File, OpenOptions};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fleet_model::TenantId;
use fleet_store::records::Event;
use fleet_store::{Mail, Notices, Result};
use serde_json::{Value, json};

use crate::disk::Disk;
use crate::folder::Scratch;
use crate::layout::{EVENTS_FILE, MAIL_FILE};

pub struct NoticeFiles {
    disk: Arc<dyn Disk>,
    home: PathBuf,
}

impl NoticeFiles {
    pub fn new(disk: Arc<dyn Disk>, home: &Path) -> Self {
        Self { disk, home: home.to_owned() }
    }

    /// Removes the tenant's lines from both files. The caller must hold the home's lock exclusively.
    pub fn erase_tenant(&self, tenant: &TenantId, scratch: &Scratch) -> Result<()> {
        let tenant_field = format!(r#""tenant_id":"{tenant}""#);
        for path in [EVENTS_FILE, MAIL_FILE].map(|name| self.home.join(name)) {
            if path.exists() {
                self.remove_lines_containing(&path, &tenant_field, scratch)?;
            }
        }
        Ok(())
    }

    /// The line has reached the disk when this returns, since the notice then leaves the registry.
    fn append_line(&self, name: &str, line: &Value) -> Result<()> {
        let mut file = OpenOptions::new().create(true).append(true).open(self.home.join(name))?;
        file.lock()?;
        let length_before = file.metadata()?.len();

        if let Err(error) = file.write_all(format!("{line}\n").as_bytes()) {
            // A line that a full disk has cut short would spoil the next line too, so it is taken back.
            file.set_len(length_before).ok();
            return Err(error.into());
        }
        self.disk.sync_file(&file)?;
        if length_before == 0 {
            self.disk.sync_folder(&self.home)?;
        }
        Ok(())
    }

    /// The file is replaced in one step, so a crash leaves either all of the old lines or all of the new.
    fn remove_lines_containing(&self, path: &Path, text: &str, scratch: &Scratch) -> Result<()> {
        let mut writer = BufWriter::new(scratch.new_file()?);
        for line in BufReader::new(File::open(path)?).lines() {
            let line = line?;
            if !line.contains(text) {
                writeln!(writer, "{line}")?;
            }
        }

        let replacement = writer.into_inner().map_err(|error| error.into_error())?;
        self.disk.sync_file(replacement.as_file())?;
        fs::rename(replacement.path(), path)?;
        Ok(self.disk.sync_folder(&self.home)?)
    }
}

impl Notices for NoticeFiles {
    fn send(&self, event: &Event) -> Result<()> {
        let line = json!({"source": "fleet", "detail-type": event.title(), "detail": event});
        self.append_line(EVENTS_FILE, &line)
    }

    fn mail(&self, mail: &Mail) -> Result<()> {
        self.append_line(MAIL_FILE, &json!(mail))
    }
}
