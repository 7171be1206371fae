//! The parts of an .xlsx file, and which is which.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use fleet_model::names::{comparable, listed, quoted};
use fleet_model::{FileType, Parsing, limits};
use zip::ZipArchive;

use crate::error::{Error, Result, unreadable};
use crate::read::encoding::OLE_SIGNATURE;
use crate::read::text::Text;
use crate::read::xml::events::{Element, Event, Events};

/// For the parts that are held in memory: the lists of sheets and of styles.
const SMALL_PART_BYTES: u64 = 64 << 20;
/// For each name and id in those lists. Excel's own have a few dozen bytes.
const LISTED_NAME_BYTES: usize = 512;
const FOLLOWED_LINKS: [&str; 4] = ["officeDocument", "worksheet", "sharedStrings", "styles"];

pub struct Package {
    archive: ZipArchive<BufReader<File>>,
    /// Each part's index in the archive, by its normalized name.
    parts: HashMap<String, usize>,
}

#[derive(Default)]
pub struct Workbook {
    pub sheets: Vec<Sheet>,
    pub shared_strings: Option<String>,
    pub styles: Option<String>,
    pub starts_in_1904: bool,
    /// Set by libraries that write formulas without calculating them.
    pub asks_for_calculation: bool,
}

pub struct Sheet {
    pub name: String,
    pub part: String,
    pub hidden: bool,
}

struct Relationship {
    id: String,
    kind: String,
    part: String,
}

pub fn damaged(what: impl std::fmt::Display) -> Error {
    Error::Unreadable(format!(
        "The workbook is damaged: {what}. Open it in Excel and save it again as .xlsx."
    ))
}

/// The workbook is a local file, so an error that the system did not raise comes from its content.
pub fn blame(error: Error) -> Error {
    match error {
        Error::Io(error) if error.raw_os_error().is_none() && error.kind() != io::ErrorKind::BrokenPipe => {
            damaged(error)
        }
        other => other,
    }
}

/// Refuses a list of the workbook's that is too long to be held.
pub fn check_count(count: usize, most: usize, what: &str) -> Result<()> {
    if count > most {
        return unreadable(format!("The workbook has more than {most} {what}, which is the limit."));
    }
    Ok(())
}

fn check_name(name: &str) -> Result<()> {
    if name.len() > LISTED_NAME_BYTES {
        return Err(damaged(format!("the name {} is longer than {LISTED_NAME_BYTES} bytes", quoted(name))));
    }
    Ok(())
}

/// Writers disagree on the case and the slashes of part names.
fn normalized(part: &str) -> String {
    part.replace('\\', "/").trim_start_matches('/').to_ascii_lowercase()
}

fn zip_error(error: zip::result::ZipError) -> Error {
    match error {
        zip::result::ZipError::Io(error) => Error::Io(error),
        other => damaged(other),
    }
}

pub fn is_true(value: Option<&str>) -> bool {
    matches!(value, Some("1" | "true"))
}

/// Stops a part that inflates beyond the size that it declares, on which the limits were checked.
struct Declared<R> {
    inner: R,
    left: u64,
}

impl<R: Read> Read for Declared<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let left = self.left.checked_sub(count as u64);
        self.left = left.ok_or_else(|| io::Error::other("a part inflates beyond its declared size"))?;
        Ok(count)
    }
}

impl Package {
    pub fn open(mut file: File) -> Result<Self> {
        let mut signature = Vec::new();
        Read::by_ref(&mut file).take(4).read_to_end(&mut signature)?;
        file.rewind()?;
        if signature == OLE_SIGNATURE {
            return unreadable(
                "The workbook is encrypted, or in the old .xls format. Save it as .xlsx, without a password.",
            );
        }
        if !signature.starts_with(b"PK") {
            return unreadable(
                "The file is declared as excel, but is not an .xlsx workbook. If it is text, declare its real type.",
            );
        }
        let most_inflated = limits::TEXT_EXPANSION.allowed_for(file.metadata()?.len());
        let mut archive = ZipArchive::new(BufReader::new(file)).map_err(zip_error)?;
        check_count(archive.len(), limits::WORKBOOK_LIST_ITEMS, "parts")?;
        let mut inflated = 0_u64;
        for index in 0..archive.len() {
            inflated = inflated.saturating_add(archive.by_index_raw(index).map_err(zip_error)?.size());
        }
        let most_inflated = most_inflated.min(limits::WORKBOOK_BYTES);
        if inflated > most_inflated {
            let limit = limits::describe(most_inflated);
            return unreadable(format!(
                "The workbook inflates to more than {limit}, which is the limit for a file of this size."
            ));
        }
        let mut parts = HashMap::new();
        for (index, name) in archive.file_names().enumerate() {
            if let Ok(name) = name {
                parts.entry(normalized(&name)).or_insert(index);
            }
        }
        Ok(Self { archive, parts })
    }

    fn find(&self, part: &str) -> Option<usize> {
        self.parts.get(&normalized(part)).copied()
    }

    pub fn events(&mut self, part: &str, most_bytes: u64) -> Result<Events<'_>> {
        let index = self.find(part).ok_or_else(|| damaged(format!("it lacks the part {}", quoted(part))))?;
        let inner = self.archive.by_index(index).map_err(zip_error)?;
        if inner.size() > most_bytes {
            let (part, limit) = (quoted(part), limits::describe(most_bytes));
            return unreadable(format!(
                "The workbook's part {part} inflates to more than {limit}, which is the limit."
            ));
        }
        let source = Declared { left: inner.size(), inner };
        Ok(Events::new(Text::open(Box::new(source), &Parsing::of(FileType::Xml))?))
    }

    /// Shows each element of a small part to `each`, with its depth.
    pub fn elements(
        &mut self,
        part: &str,
        mut each: impl FnMut(&Element, usize) -> Result<()>,
    ) -> Result<()> {
        let mut events = self.events(part, SMALL_PART_BYTES)?;
        loop {
            let depth = events.depth();
            match events.next()? {
                Event::Start(element) => each(&element, depth)?,
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    fn relationships(&mut self, part: &str) -> Result<Vec<Relationship>> {
        let (folder, name) = part.rsplit_once('/').unwrap_or(("", part));
        let list = resolve(folder, &format!("_rels/{name}.rels"));
        let mut found = Vec::new();
        if self.find(&list).is_some() {
            self.elements(&list, |element, _| {
                let [id, kind, target] = ["Id", "Type", "Target"].map(|name| element.attribute(name));
                if let (Some(id), Some(kind), Some(target)) = (id?, kind?, target?) {
                    let kind = kind.rsplit('/').next().unwrap_or("").to_owned();
                    // Other links, such as those to other files, are never followed and may be long.
                    if FOLLOWED_LINKS.contains(&kind.as_str()) {
                        check_name(&id)?;
                        check_name(&target)?;
                        found.push(Relationship { id, kind, part: resolve(folder, &target) });
                    }
                }
                check_count(found.len(), limits::WORKBOOK_LIST_ITEMS, "links between its parts")
            })?;
        }
        Ok(found)
    }

    pub fn workbook(&mut self) -> Result<Workbook> {
        let main = self.relationships("")?.into_iter().find(|link| link.kind == "officeDocument");
        let main = main.map_or("xl/workbook.xml".to_owned(), |link| link.part);
        if self.find(&main).is_none() || main.ends_with(".bin") {
            return unreadable("The file is a ZIP archive, but not an .xlsx workbook. Save it as .xlsx.");
        }
        let links = self.relationships(&main)?;
        let part_of = |kind: &str| {
            let linked = links.iter().find(|link| link.kind == kind).map(|link| link.part.clone());
            linked.into_iter().chain([format!("xl/{kind}.xml")]).find(|part| self.find(part).is_some())
        };
        let mut workbook = Workbook {
            shared_strings: part_of("sharedStrings"),
            styles: part_of("styles"),
            ..Workbook::default()
        };
        let parts: HashMap<_, _> = links.iter().map(|link| (link.id.clone(), link)).collect();
        let mut sheet_parts = HashSet::new();
        self.elements(&main, |element, _| {
            match element.name() {
                "workbookPr" => workbook.starts_in_1904 |= is_true(element.attribute("date1904")?.as_deref()),
                "calcPr" => {
                    workbook.asks_for_calculation = is_true(element.attribute("fullCalcOnLoad")?.as_deref())
                }
                "sheet" => {
                    let link = element
                        .attribute("id")?
                        .and_then(|id| parts.get(&id))
                        .filter(|link| link.kind == "worksheet");
                    let Some(link) = link else { return Ok(()) };
                    let hidden = element.attribute("state")?.is_some_and(|state| state != "visible");
                    let name = element.attribute("name")?.unwrap_or_default();
                    check_name(&name)?;
                    if !sheet_parts.insert(normalized(&link.part)) {
                        return Err(damaged(format!("two sheets are both stored in {}", quoted(&link.part))));
                    }
                    workbook.sheets.push(Sheet { name, part: link.part.clone(), hidden });
                    check_count(workbook.sheets.len(), limits::SHEETS, "sheets")?;
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(workbook)
    }
}

impl Workbook {
    pub fn sheet(&self, name: &str) -> Result<&Sheet> {
        let exact = self.sheets.iter().find(|sheet| sheet.name == name);
        exact
            .or_else(|| self.sheets.iter().find(|sheet| comparable(&sheet.name) == comparable(name)))
            .ok_or_else(|| {
                let sheets = listed(self.sheets.iter().map(|sheet| quoted(&sheet.name)), 20, ", ");
                Error::Unreadable(format!("The workbook has no sheet {}. It has {sheets}.", quoted(name)))
            })
    }
}

fn resolve(folder: &str, target: &str) -> String {
    let target = target.replace('\\', "/");
    let mut parts = Vec::new();
    for part in (if target.starts_with('/') { "" } else { folder }).split('/').chain(target.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
