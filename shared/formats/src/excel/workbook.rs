//! Reads a workbook's table of contents: its sheets, its settings, and which part holds what.

use std::collections::{HashMap, HashSet};

use fleet_model::limits;
use fleet_model::names::{comparable, listed, quoted};

use super::dates::DateSystem;
use super::errors::{check_count, damaged};
use super::package::{Package, has_flag, normalized_part_name};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::xml::element::Element;

/// The limit for each name and id that is held in memory. Excel's own have a few dozen bytes.
const MAX_LISTED_NAME_BYTES: usize = 512;
/// Other kinds of link, such as those to other files, are never followed and may be long.
const FOLLOWED_LINK_KINDS: [&str; 4] = ["officeDocument", "worksheet", "sharedStrings", "styles"];

pub struct Workbook {
    pub sheets: Vec<Sheet>,
    pub shared_strings_part: Option<String>,
    pub styles_part: Option<String>,
    pub date_system: DateSystem,
    /// Libraries that write formulas without calculating them set this.
    pub asks_for_calculation: bool,
}

#[derive(Clone)]
pub struct Sheet {
    pub name: String,
    /// Where the sheet is stored. It is empty in a workbook that is not `.xlsx`.
    pub part: String,
    pub is_hidden: bool,
}

/// What the file format calls a relationship: a link from one part to another.
struct Link {
    id: String,
    /// The last segment of the link's type, such as `worksheet`.
    kind: String,
    part: String,
}

impl Workbook {
    pub fn read(package: &mut Package) -> Result<Self> {
        let main_part = find_main_part(package)?;
        let links = read_links(package, &main_part)?;
        let mut workbook = Self {
            sheets: Vec::new(),
            shared_strings_part: find_part(package, &links, "sharedStrings"),
            styles_part: find_part(package, &links, "styles"),
            date_system: DateSystem::From1900,
            asks_for_calculation: false,
        };

        let links_by_id: HashMap<&str, &Link> = links.iter().map(|link| (link.id.as_str(), link)).collect();
        let mut sheet_parts = HashSet::new();
        package.for_each_element(&main_part, |element, _| {
            let name = element.name();
            if name == "workbookPr" && has_flag(element, "date1904")? {
                workbook.date_system = DateSystem::From1904;
            } else if name == "calcPr" {
                workbook.asks_for_calculation = has_flag(element, "fullCalcOnLoad")?;
            } else if name == "sheet"
                && let Some(sheet) = read_sheet(element, &links_by_id)?
            {
                workbook.add_sheet(sheet, &mut sheet_parts)?;
            }
            Ok(())
        })?;
        Ok(workbook)
    }

    /// `used_parts` holds the normalized part names of the sheets so far.
    fn add_sheet(&mut self, sheet: Sheet, used_parts: &mut HashSet<String>) -> Result<()> {
        if !used_parts.insert(normalized_part_name(&sheet.part)) {
            return Err(damaged(format!("two sheets are both stored in {}", quoted(&sheet.part))));
        }
        self.sheets.push(sheet);
        check_count(self.sheets.len(), limits::SHEETS, "sheets")
    }
}

/// Returns the sheet with exactly this name, or else the first whose name differs only in case or spacing.
pub fn find_sheet<'a>(sheets: &'a [Sheet], name: &str) -> Result<&'a Sheet> {
    if let Some(sheet) = sheets.iter().find(|sheet| sheet.name == name) {
        return Ok(sheet);
    }
    let wanted = comparable(name);
    if let Some(sheet) = sheets.iter().find(|sheet| comparable(&sheet.name) == wanted) {
        return Ok(sheet);
    }

    let sheets = listed(sheets.iter().map(|sheet| quoted(&sheet.name)), 20, ", ");
    let message = format!("The workbook has no sheet {}. It has {sheets}.", quoted(name));
    Err(Error::unreadable(ErrorKind::NotFound, Position::WholeFile, message))
}

/// Returns the part of each worksheet that `main_part` links to, by the link's id.
pub fn sheet_parts(package: &mut Package, main_part: &str) -> Result<HashMap<String, String>> {
    let links = read_links(package, main_part)?.into_iter().filter(|link| link.kind == "worksheet");
    Ok(links.map(|link| (link.id, link.part)).collect())
}

fn find_main_part(package: &mut Package) -> Result<String> {
    // The links of the package as a whole belong to the part with no name.
    let links = read_links(package, "")?;
    let main_part = match links.into_iter().find(|link| link.kind == "officeDocument") {
        Some(link) => link.part,
        None => "xl/workbook.xml".to_owned(),
    };

    if !package.has_part(&main_part) || main_part.ends_with(".bin") {
        let message =
            "The file is a ZIP archive, but not a workbook (`compression`: if it holds one, declare that).";
        return Err(Error::unreadable(ErrorKind::Mismatch, Position::WholeFile, message));
    }
    Ok(main_part)
}

/// Returns the part that the first link of this kind leads to, or else the one where Excel would put it.
fn find_part(package: &Package, links: &[Link], kind: &str) -> Option<String> {
    if let Some(link) = links.iter().find(|link| link.kind == kind)
        && package.has_part(&link.part)
    {
        return Some(link.part.clone());
    }
    let usual_part = format!("xl/{kind}.xml");
    if package.has_part(&usual_part) { Some(usual_part) } else { None }
}

/// Reads a `<sheet>` element, unless it stands for something other than a worksheet, such as a chart.
fn read_sheet(element: &Element, links_by_id: &HashMap<&str, &Link>) -> Result<Option<Sheet>> {
    let Some(id) = element.attribute("id")? else {
        return Ok(None);
    };
    let part = match links_by_id.get(id.as_str()) {
        Some(link) if link.kind == "worksheet" => link.part.clone(),
        _ => return Ok(None),
    };

    let is_hidden = element.attribute("state")?.is_some_and(|state| state != "visible");
    let name = element.attribute("name")?.unwrap_or_default();
    check_name_length(&name)?;
    Ok(Some(Sheet { name, part, is_hidden }))
}

/// Returns the links from `part` that Fleet follows.
fn read_links(package: &mut Package, part: &str) -> Result<Vec<Link>> {
    let (folder, name) = part.rsplit_once('/').unwrap_or(("", part));
    let links_part = resolve_target(folder, &format!("_rels/{name}.rels"));
    let mut links = Vec::new();
    if !package.has_part(&links_part) {
        return Ok(links);
    }

    package.for_each_element(&links_part, |element, _| {
        if let Some(link) = read_link(element, folder)? {
            links.push(link);
        }
        check_count(links.len(), limits::WORKBOOK_LIST_ITEMS, "links between its parts")
    })?;
    Ok(links)
}

fn read_link(element: &Element, folder: &str) -> Result<Option<Link>> {
    let Some(id) = element.attribute("Id")? else { return Ok(None) };
    let Some(link_type) = element.attribute("Type")? else { return Ok(None) };
    let Some(target) = element.attribute("Target")? else { return Ok(None) };

    let kind = link_type.rsplit('/').next().unwrap_or("");
    if !FOLLOWED_LINK_KINDS.contains(&kind) {
        return Ok(None);
    }
    check_name_length(&id)?;
    check_name_length(&target)?;
    Ok(Some(Link { id, kind: kind.to_owned(), part: resolve_target(folder, &target) }))
}

fn check_name_length(name: &str) -> Result<()> {
    if name.len() > MAX_LISTED_NAME_BYTES {
        return Err(damaged(format!(
            "the name {} is longer than {MAX_LISTED_NAME_BYTES} bytes",
            quoted(name)
        )));
    }
    Ok(())
}

/// Returns the name of the part that `target` means, in a link from a part in `folder`.
fn resolve_target(folder: &str, target: &str) -> String {
    let target = target.replace('\\', "/");
    let base = if target.starts_with('/') { "" } else { folder };

    let mut segments = Vec::new();
    for segment in base.split('/').chain(target.split('/')) {
        match segment {
            "" | "." => {}
            ".." => {
                segments.pop();
            }
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_resolved_within_the_package() {
        let cases = [
            ("xl", "worksheets/sheet1.xml", "xl/worksheets/sheet1.xml"),
            ("xl", "/xl/styles.xml", "xl/styles.xml"),
            ("xl", ".\\worksheets\\a.xml", "xl/worksheets/a.xml"),
            ("xl", "../../a.xml", "a.xml"),
            ("", "_rels/.rels", "_rels/.rels"),
        ];
        for (folder, target, expected) in cases {
            assert_eq!(resolve_target(folder, target), expected);
        }
    }
}
