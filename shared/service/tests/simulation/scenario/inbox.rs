//! Makes the files that the first tenant drops in the inbox, for a dataset of their own that is appended.

use fastrand::Rng;
use fleet_model::{Dataset, paths};

use super::names::{company_id, tenant_id};
use super::package::CELL_MARKER;

/// A column drifts by its type only if it has this many values.
pub const ROWS_PER_FILE: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// The column `code` is empty, and the operator makes it an integer.
    Plain,
    /// This is `Plain` with semicolons.
    Resaved,
    /// The codes are words, so a file that waited with a plain one drifts once that is approved.
    WordCodes,
    /// There is a further column.
    Wider,
}

/// One state of a file. Two with the same `number` have the same rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Content {
    pub number: usize,
    pub layout: Layout,
}

#[derive(Debug, Clone)]
pub struct DroppedFile {
    pub name: String,
    /// Without the dataset's folder, the file waits for `Action::MatchInbox`.
    pub is_in_folder: bool,
    /// What is written under the name, one after another.
    pub contents: Vec<Content>,
}

pub fn inbox_dataset() -> Dataset {
    "drops".parse().unwrap()
}

impl Content {
    /// The value that each of its rows has in the column `text`.
    pub fn text(self) -> String {
        format!("{CELL_MARKER}{}-drop-{}", tenant_id(0), self.number)
    }

    pub fn csv(self) -> String {
        let (header, rest) = match self.layout {
            Layout::Plain | Layout::Resaved => ("key,text,code", ""),
            Layout::WordCodes => ("key,text,code", "word"),
            Layout::Wider => ("key,text,code,note", ",more"),
        };
        let rows: String = (0..ROWS_PER_FILE).map(|key| format!("{key},{},{rest}\n", self.text())).collect();
        let csv = format!("{header}\n{rows}");
        if self.layout == Layout::Resaved { csv.replace(',', ";") } else { csv }
    }
}

impl DroppedFile {
    pub fn key(&self) -> String {
        let inbox = paths::tenant_zone(paths::INBOX_ZONE, &company_id(), &tenant_id(0));
        let folder = if self.is_in_folder { format!("dataset={}/", inbox_dataset()) } else { String::new() };
        format!("{inbox}{folder}{}", self.name)
    }
}

/// Draws contents from a small pool, so that files often repeat each other or themselves.
pub fn random_files(random: &mut Rng) -> Vec<DroppedFile> {
    let layouts = [Layout::Plain, Layout::Plain, Layout::WordCodes, Layout::Wider];
    let pool: Vec<Content> =
        (0..4).map(|number| Content { number, layout: random.choice(layouts).unwrap() }).collect();
    let mut files = Vec::new();
    for number in 0..random.usize(2..=4) {
        let mut contents = Vec::new();
        for _ in 0..random.choice([1, 1, 2, 3]).unwrap() {
            let mut content = *random.choice(&pool).unwrap();
            if content.layout == Layout::Plain && random.u8(..4) == 0 {
                content.layout = Layout::Resaved;
            }
            contents.push(content);
        }
        files.push(DroppedFile {
            name: format!("file {number}.csv"),
            is_in_folder: random.u8(..4) > 0,
            contents,
        });
    }
    files
}
