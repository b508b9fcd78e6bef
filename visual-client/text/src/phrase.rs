//! A run of typed words, and how it is cut up and matched.

/// The most words in a name.
const LONGEST_NAME: usize = 12;
const FILLERS: [&str; 13] =
    ["the", "a", "an", "my", "on", "onto", "in", "into", "with", "to", "at", "from", "for"];

/// Words, each as typed and in lower case.
#[derive(Clone)]
pub(crate) struct Phrase(Vec<(String, String)>);

impl Phrase {
    pub(crate) fn new(text: &str) -> Self {
        Self(text.split_whitespace().map(|word| (word.to_owned(), word.to_lowercase())).collect())
    }

    /// A verb's or a type's name, in which an underscore parts words.
    pub(crate) fn of_name(name: &str) -> Self {
        Self::new(&name.replace('_', " "))
    }

    pub(crate) fn words(&self) -> Vec<&str> {
        self.0.iter().map(|(_, lower)| &**lower).collect()
    }

    pub(crate) fn typed(&self) -> String {
        Vec::from_iter(self.0.iter().map(|(typed, _)| &**typed)).join(" ")
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn after(&self, words: usize) -> Self {
        Self(self.0[words.min(self.len())..].to_vec())
    }

    pub(crate) fn first(&self, words: usize) -> Self {
        Self(self.0[..words].to_vec())
    }

    pub(crate) fn trimmed(&self) -> Self {
        self.after(self.words().iter().take_while(|word| FILLERS.contains(word)).count())
    }

    pub(crate) fn before_filler(&self) -> Self {
        self.first(self.words().iter().take_while(|word| !FILLERS.contains(word)).count())
    }

    /// What comes before an ending such as `from the shelf`, if that passes a test.
    pub(crate) fn before_ending(&self, passes: impl Fn(&[&str]) -> bool) -> Option<Self> {
        let is_ending =
            |at: &usize| FILLERS.contains(&&*self.0[*at].1) && passes(&self.after(*at).trimmed().words());
        (self.len().saturating_sub(LONGEST_NAME)..self.len()).find(is_ending).map(|at| self.first(at))
    }

    /// The length of a form, if it is how this begins.
    pub(crate) fn begins_with(&self, form: &Self) -> Option<usize> {
        (!form.is_empty() && self.words().starts_with(&form.words())).then(|| form.len())
    }

    /// Every way to take a name off either end, with what is left. The longest names come first.
    pub(crate) fn splits(&self) -> Vec<(Self, Self)> {
        let (all, length) = (self.trimmed(), self.trimmed().len());
        let at_either_end = |words| {
            [(all.first(words), all.after(words)), (all.after(length - words), all.first(length - words))]
        };
        (1..=length.min(LONGEST_NAME)).rev().flat_map(at_either_end).collect()
    }

    /// How well a name fits it: 2 if it is the whole of it, 1 if it is some of its words.
    pub(crate) fn match_score(&self, name: &[&str]) -> u8 {
        match self.trimmed().words() {
            own if own == name => 2,
            own => u8::from(!name.is_empty() && name.iter().all(|word| own.contains(word))),
        }
    }
}
