//! The elements of an XML text, one after another, so that no tree takes memory.

use std::borrow::Cow;
use std::fmt::Display;

use quick_xml::escape::unescape;
use quick_xml::events::Event;
use quick_xml::events::attributes::Attributes;
use quick_xml::{Error, Reader};
use smallvec::SmallVec;

use super::{ReadError, Source};
use crate::problems::Invalid;

const CUT_OFF: &str = "it may be cut off: copy or export it again";
const STRAY: &str = "look here for a missing or stray quote, bracket or tag, and write & as &amp;";

/// A place in a text that is read from its start.
pub(super) struct Xml<'a> {
    source: &'a Source,
    text: &'a str,
    reader: Reader<&'a [u8]>,
    /// How many elements are open.
    depth: usize,
}

/// A start tag. Names are without their namespace.
pub(super) struct Element<'a> {
    pub name: &'a str,
    /// The whole tag, for an error to point at.
    pub tag: Text<'a>,
    attributes: SmallVec<[(&'a str, &'a str); 8]>,
    /// How many elements are open within it, itself included.
    depth: usize,
}

/// A slice of the source, with its escapes still in it.
#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    source: &'a Source,
    raw: &'a str,
}

impl<'a> Xml<'a> {
    pub fn new(source: &'a Source) -> Self {
        // The reader would leave this out of its positions.
        let text = source.text().trim_start_matches('\u{feff}');
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        Self { source, text, reader, depth: 0 }
    }

    /// The next child of `parent`, or without one the next root. What lies deeper is skipped.
    pub fn child(&mut self, parent: Option<&Element>) -> Result<Option<Element<'a>>, ReadError> {
        let depth = parent.map_or(0, |parent| parent.depth);
        while self.depth >= depth {
            match self.event()? {
                (Event::Start(start), tag) if self.depth == depth + 1 => {
                    return self.element(tag, start.name().as_ref().len()).map(Some);
                }
                (Event::Eof, _) => break,
                _ => {}
            }
        }
        Ok(None)
    }

    /// The text that the `element` just opened holds.
    pub fn content(&mut self, element: &Element) -> Result<String, ReadError> {
        let mut content = String::new();
        while self.depth >= element.depth {
            match self.event()? {
                (Event::Text(_) | Event::GeneralRef(_), raw) => content += &raw.read(Ok)?,
                (Event::CData(data), _) => content += &data,
                _ => {}
            }
        }
        Ok(content)
    }

    fn event(&mut self) -> Result<(Event<'a>, Text<'a>), ReadError> {
        let start = self.reader.buffer_position() as usize;
        let event = self.reader.read_event();
        let raw = self.text.get(start..self.reader.buffer_position() as usize);
        let text = Text { source: self.source, raw: raw.unwrap_or(&self.text[..0]) };
        match &event {
            Ok(Event::Start(_)) => self.depth += 1,
            Ok(Event::End(_)) => self.depth -= 1,
            Ok(Event::Eof) if self.depth > 0 => {
                let end = Text { raw: &self.text[self.text.trim_end().len()..], ..text };
                return Err(end.malformed("an element is not closed", CUT_OFF));
            }
            Err(error @ Error::Syntax(_)) => {
                return Err(text.malformed(error, &format!("{STRAY}; or {CUT_OFF}")));
            }
            _ => {}
        }
        Ok((event.map_err(|error| text.malformed(error, STRAY))?, text))
    }

    fn element(&self, tag: Text<'a>, name_length: usize) -> Result<Element<'a>, ReadError> {
        let inner = &tag.raw[1..tag.raw.len() - 1];
        let inner = inner.strip_suffix('/').unwrap_or(inner);
        let local = |name: &'a str| name.split_once(':').map_or(name, |(_, local)| local);
        let mut attributes = SmallVec::new();
        for attribute in Attributes::new(inner, name_length) {
            let attribute = attribute.map_err(|error| tag.malformed(error, STRAY))?;
            // A value is only ever owned when it is written.
            if let Cow::Borrowed(value) = attribute.value {
                attributes.push((local(attribute.key.0), value));
            }
        }
        Ok(Element { name: local(&inner[..name_length]), tag, attributes, depth: self.depth })
    }
}

impl<'a> Element<'a> {
    /// The value of the attribute that goes by one of these `names`.
    pub fn get(&self, names: &[&str]) -> Option<Text<'a>> {
        let found = self.attributes.iter().find(|(name, _)| names.contains(name));
        found.map(|&(_, value)| Text { raw: value.trim(), ..self.tag })
    }

    /// As [`get`](Self::get), for one that it must have.
    pub fn require(&self, names: &[&str]) -> Result<Text<'a>, ReadError> {
        self.get(names).ok_or_else(|| self.lacks(names[0]))
    }

    pub fn lacks(&self, attribute: &str) -> ReadError {
        let cause = format!("this <{}> has no `{attribute}`", self.name);
        self.tag.fault(Invalid::new(cause, format!("add {attribute}=\"...\" to it")))
    }
}

impl<'a> Text<'a> {
    /// What `read` makes of it, once its escapes are resolved.
    pub fn read<T>(
        self,
        read: impl FnOnce(Cow<'a, str>) -> Result<T, Invalid>,
    ) -> Result<T, ReadError> {
        let text = unescape(self.raw).map_err(|error| self.malformed(error, STRAY))?;
        read(text).map_err(|invalid| self.fault(invalid))
    }

    pub fn fault(self, Invalid { cause, remedy, .. }: Invalid) -> ReadError {
        self.source.error(self.source.span_of(self.raw), cause, remedy)
    }

    fn malformed(self, cause: impl Display, remedy: &str) -> ReadError {
        self.fault(Invalid::new(format!("this is not valid XML: {cause}"), remedy))
    }
}
