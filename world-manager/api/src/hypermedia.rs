//! The shape of every reply: its own data, with `links` to follow and `forms` to send.

use std::collections::BTreeMap;

use axum::http::Uri;
use dee_admin_protocol::content::FieldInfo;
use dee_admin_protocol::paging::{MAX_PAGE_ITEMS, Page, PageRequest};
use dee_model::interface::ValueKind;
use dee_model::locale::Language;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use utoipa::{IntoParams, ToSchema};

use crate::problem::{Problem, Result};

const DEFAULT_PAGE_ITEMS: u32 = 100;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b':');

/// A name as one segment of a path.
pub(crate) fn segment(name: &str) -> String {
    // A client would resolve these, however they were escaped. The rules ignore a space before a name.
    let guard = if matches!(name, "." | "..") { "%20" } else { "" };
    format!("{guard}{}", utf8_percent_encode(name, ESCAPED))
}

/// Something that can be done. Send a JSON object of `values` and `fields` to `href`.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub(crate) struct Form {
    /// Its name, such as a verb's.
    name: String,
    /// What a person reads.
    title: String,
    /// The HTTP method.
    method: &'static str,
    /// Where it is sent.
    href: String,
    /// What is to be filled in.
    fields: Vec<FieldInfo>,
    /// What is filled in already.
    #[schema(value_type = Object)]
    values: Map<String, Json>,
}

impl Form {
    pub(crate) fn new(name: &str, title: &str, method: &'static str, href: impl Into<String>) -> Self {
        let (name, title) = (name.to_owned(), title.to_owned());
        Self { name, title, method, href: href.into(), fields: Vec::new(), values: Map::new() }
    }

    pub(crate) fn post(name: &str, title: &str, href: impl Into<String>) -> Self {
        Self::new(name, title, "POST", href)
    }

    pub(crate) fn fields(mut self, fields: impl IntoIterator<Item = FieldInfo>) -> Self {
        self.fields.extend(fields);
        self
    }

    pub(crate) fn required(self, name: &str, kind: ValueKind) -> Self {
        self.fields([FieldInfo { required: true, ..field(name, kind) }])
    }

    pub(crate) fn optional(self, name: &str, kind: ValueKind) -> Self {
        self.fields([field(name, kind)])
    }

    /// Gives the field that was last added a least value.
    pub(crate) fn at_least(mut self, min: f64) -> Self {
        self.fields.last_mut().into_iter().for_each(|field| field.min = Some(min));
        self
    }

    pub(crate) fn choice(self, name: &str, choices: impl IntoIterator<Item = impl Into<Json>>) -> Self {
        let one_of = choices.into_iter().map(Into::into).collect();
        self.fields([FieldInfo { required: true, one_of, ..field(name, ValueKind::String) }])
    }

    pub(crate) fn value(mut self, name: &str, value: impl Into<Json>) -> Self {
        self.fields.retain(|field| field.name != name);
        self.suggest(name, value)
    }

    /// Fills in a field that the caller may still change.
    pub(crate) fn suggest(mut self, name: &str, value: impl Into<Json>) -> Self {
        self.values.insert(name.to_owned(), value.into());
        self
    }

    pub(crate) fn translated(self, language: &Language) -> Self {
        Self { title: language.translate(&self.title).into_owned(), ..self }
    }
}

fn field(name: &str, kind: ValueKind) -> FieldInfo {
    let (default, min, max, one_of, required, tuned, inherited) = Default::default();
    FieldInfo { name: name.to_owned(), kind, default, min, max, one_of, required, tuned, inherited }
}

/// Data, with where it leads and what can be done.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub(crate) struct Linked<T> {
    #[serde(flatten)]
    data: T,
    /// Paths to GET, by what they are to this.
    links: BTreeMap<&'static str, String>,
    /// What the caller can do.
    forms: Vec<Form>,
}

impl<T> Linked<T> {
    pub(crate) fn new(data: T) -> Self {
        Self { data, links: BTreeMap::new(), forms: Vec::new() }
    }

    pub(crate) fn link(mut self, relation: &'static str, href: impl Into<String>) -> Self {
        self.links.insert(relation, href.into());
        self
    }

    pub(crate) fn links(mut self, links: impl IntoIterator<Item = (&'static str, String)>) -> Self {
        self.links.extend(links);
        self
    }

    pub(crate) fn forms(mut self, forms: impl IntoIterator<Item = Form>) -> Self {
        self.forms.extend(forms);
        self
    }
}

/// One page of a list. `links.next` is the next, if there is one.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct List<T> {
    /// The items.
    items: Vec<Linked<T>>,
    /// Paths to GET, by what they are to this.
    links: BTreeMap<&'static str, String>,
    /// What the caller can do.
    forms: Vec<Form>,
}

impl<T> List<T> {
    /// The page that a request asked for.
    pub(crate) fn new<Item>(uri: &Uri, page: Page<Item>, item: impl FnMut(Item) -> Linked<T>) -> Self {
        let kept = uri
            .query()
            .unwrap_or_default()
            .split('&')
            .filter(|it| !it.is_empty() && !it.starts_with("from="));
        let kept: String = kept.flat_map(|parameter| [parameter, "&"]).collect();
        let next = page.next.map(|next| ("next", format!("{}?{kept}from={next}", uri.path())));
        let links = [("self", uri.to_string())].into_iter().chain(next).collect();
        Self { items: page.items.into_iter().map(item).collect(), links, forms: Vec::new() }
    }

    pub(crate) fn link(mut self, relation: &'static str, href: &str) -> Self {
        self.links.insert(relation, href.to_owned());
        self
    }

    pub(crate) fn form(mut self, form: Form) -> Self {
        self.forms.push(form);
        self
    }
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Paging {
    /// Where the page starts, as a `next` link gives it.
    from: Option<u64>,
    /// The most items on the page; 100 by default.
    #[param(minimum = 1, maximum = 500)]
    limit: Option<u32>,
}

impl Paging {
    pub(crate) fn page_request(&self) -> Result<PageRequest> {
        match self.limit.unwrap_or(DEFAULT_PAGE_ITEMS) {
            limit @ 1..=MAX_PAGE_ITEMS => Ok(PageRequest { from: self.from, limit }),
            _ => Err(Problem::invalid(format!("a page has 1 to {MAX_PAGE_ITEMS} items"))),
        }
    }

    /// The page of a list that is all here.
    pub(crate) fn slice<T>(&self, all: impl IntoIterator<Item = T>) -> Result<Page<T>> {
        let PageRequest { from, limit } = self.page_request()?;
        let (from, mut all) = (from.unwrap_or(0), all.into_iter());
        let items = all.by_ref().skip(from as usize).take(limit as usize).collect();
        Ok(Page { items, next: all.next().map(|_| from + u64::from(limit)) })
    }
}
