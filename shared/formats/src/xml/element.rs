//! The start tag of an XML element: its name and its attributes.
//!
//! An element does not know its line, so its errors have no position until `Events::locate` gives them one.

use std::borrow::Cow;

use fleet_model::names::{quoted, shortened};
use fleet_model::parsing::XSI_TYPE;
use quick_xml::XmlVersion;
use quick_xml::escape::EscapeError;
use quick_xml::events::BytesStart;

use crate::error::{Error, ErrorKind, Position, Result};

pub struct Element<'a> {
    tag: BytesStart<'a>,
}

impl<'a> Element<'a> {
    #[inline]
    pub fn new(tag: BytesStart<'a>) -> Self {
        Self { tag }
    }

    /// Returns the name without its namespace prefix.
    #[inline]
    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    #[inline]
    pub fn qualified_name(&self) -> &str {
        self.tag.name().into_inner()
    }

    /// .NET puts a data set's schema beside its rows, where it would pass for a second table.
    pub fn is_inline_schema(&self) -> bool {
        matches!(self.qualified_name(), "xs:schema" | "xsd:schema")
    }

    /// Calls `each` with every attribute's qualified name and decoded value.
    pub fn for_each_attribute(&self, mut each: impl FnMut(&str, Cow<str>) -> Result<()>) -> Result<()> {
        // The parser need not check for a repeated attribute. It becomes a second value for its column, which
        // makes a bad row.
        for attribute in self.tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| self.malformed_attribute(&error.to_string()))?;
            let value = attribute
                .normalized_value(XmlVersion::Explicit1_0)
                .map_err(|error| self.undecodable_value(error))?;
            each(attribute.key.into_inner(), value)?;
        }
        Ok(())
    }

    /// Calls `each` with the local name and the value of every attribute that carries data rather than markup.
    pub fn for_each_data_attribute(&self, mut each: impl FnMut(&str, &str) -> Result<()>) -> Result<()> {
        let has_attributes = !self.tag.attributes_raw().trim_ascii().is_empty();
        if !has_attributes {
            return Ok(());
        }
        self.for_each_attribute(|name, value| {
            if is_markup(name) {
                return Ok(());
            }
            each(local_name(name), &value)
        })
    }

    /// Returns the `xsi:type` by which the element differs from others of its name. One of XML Schema's own types
    /// says only how a value is spelled.
    pub fn own_type(&self) -> Result<Option<String>> {
        let mut found = None;
        if self.tag.attributes_raw().contains(XSI_TYPE) {
            self.for_each_attribute(|name, value| {
                if name == XSI_TYPE && !value.starts_with("xs:") && !value.starts_with("xsd:") {
                    found = Some(local_name(&value).to_owned());
                }
                Ok(())
            })?;
        }
        Ok(found)
    }

    /// Returns the value of the last attribute that is called `name`, in any namespace.
    pub fn attribute(&self, name: &str) -> Result<Option<String>> {
        let mut found = None;
        self.for_each_attribute(|qualified_name, value| {
            if local_name(qualified_name) == name {
                found = Some(value.into_owned());
            }
            Ok(())
        })?;
        Ok(found)
    }

    fn undecodable_value(&self, error: quick_xml::Error) -> Error {
        match error {
            quick_xml::Error::Escape(EscapeError::UnrecognizedEntity(_, entity)) => {
                undefined_entity(&format!("An attribute of <{}>", self.name()), &entity)
            }
            quick_xml::Error::Escape(error) => {
                self.malformed_attribute(&format!("{error} (write & as &amp;)"))
            }
            error => self.malformed_attribute(&describe_parser_error(&error)),
        }
    }

    fn malformed_attribute(&self, problem: &str) -> Error {
        let message = format!("The XML has a malformed attribute in <{}>: {problem}.", self.name());
        Error::unreadable(ErrorKind::Syntax, Position::WholeFile, message)
    }
}

fn is_markup(attribute: &str) -> bool {
    attribute == "xmlns"
        || attribute.starts_with("xmlns:")
        || attribute.starts_with("xsi:")
        || attribute.ends_with(":nil")
}

fn local_name(qualified_name: &str) -> &str {
    qualified_name.rsplit_once(':').map_or(qualified_name, |(_, local)| local)
}

/// Describes an error by its source, because the parser's own message names only the class of fault.
pub fn describe_parser_error(error: &quick_xml::Error) -> String {
    let detail = match std::error::Error::source(error) {
        Some(source) => source.to_string(),
        None => error.to_string(),
    };
    shortened(&detail, 300)
}

/// Returns the error for a reference to an entity that only a DTD could define. `subject` opens the message.
pub fn undefined_entity(subject: &str, entity: &str) -> Error {
    let message = format!(
        "{subject} refers to the entity {}. DTD entities are not allowed: write the text itself.",
        quoted(entity)
    );
    Error::unreadable(ErrorKind::Unsupported, Position::WholeFile, message)
}
