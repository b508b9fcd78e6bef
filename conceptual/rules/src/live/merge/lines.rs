//! Merges text line by line.

use diffy::MergeOptions;

use super::Conflict;

/// The most lines from a side's first change to its last. A diff can take the square of that, and the rules wait.
pub(super) const MAX_LINES: usize = 20_000;

/// Each text must end in a line feed, unless it is empty.
pub(super) fn merge(base: &str, ours: &str, theirs: &str) -> Result<String, Conflict> {
    if changed_span(base, ours).max(changed_span(base, theirs)) > MAX_LINES {
        return Err(Conflict::TooLong);
    }
    // Conflict markers are longer than any run that begins a line of the texts, so no line is mistaken for one.
    let run = |line: &str| line.bytes().take_while(|byte| b"<|=>".contains(byte)).count();
    let width = 1 + [base, ours, theirs].into_iter().flat_map(str::lines).map(run).max().unwrap_or(0);
    match MergeOptions::new().set_conflict_marker_length(width).merge(base, ours, theirs) {
        Ok(merged) => Ok(merged),
        Err(marked) => merge_neighbours(&marked, |line| run(line) >= width).map_err(|hunk| {
            let first =
                hunk.and_then(|hunk| ours.match_indices(&hunk).find(|(at, _)| starts_line(ours, *at)));
            let before = first.map_or_else(
                || common_lines(base.lines(), ours.lines()),
                |(at, _)| ours[..at].lines().count(),
            );
            Conflict::Line(before + 1)
        }),
    }
}

fn starts_line(text: &str, at: usize) -> bool {
    at == 0 || text.as_bytes()[at - 1] == b'\n'
}

fn common_lines<'a>(a: impl Iterator<Item = &'a str>, b: impl Iterator<Item = &'a str>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

fn changed_span(a: &str, b: &str) -> usize {
    let same = common_lines(a.lines(), b.lines()) + common_lines(a.lines().rev(), b.lines().rev());
    a.lines().count().max(b.lines().count()).saturating_sub(same)
}

/// `diffy` also marks changes that only touch, such as those to the defaults of two fields in a row. This resolves
/// them, or fails with our text of the first true conflict, if we have any there.
fn merge_neighbours(marked: &str, is_marker: impl Fn(&str) -> bool) -> Result<String, Option<String>> {
    let (mut merged, mut lines) = (String::new(), marked.split_inclusive('\n'));
    loop {
        let mut part = || Vec::from_iter(lines.by_ref().take_while(|line| !is_marker(line)));
        let [agreed, ours, base, theirs] = [part(), part(), part(), part()];
        merged.extend(agreed);
        if ours.is_empty() && base.is_empty() && theirs.is_empty() {
            return Ok(merged);
        }
        let resolved = line_for_line(&base, &ours, &theirs).or_else(|| end_to_end(&base, &ours, &theirs));
        merged.extend(resolved.ok_or_else(|| (!ours.is_empty()).then(|| ours.concat()))?);
    }
}

/// For a stretch in which neither side added or removed a line.
fn line_for_line<'a>(base: &[&'a str], ours: &[&'a str], theirs: &[&'a str]) -> Option<Vec<&'a str>> {
    // A line that has only moved would pair the wrong lines.
    let is_aligned = |side: &[&str]| {
        side.len() == base.len() && side.iter().zip(base).all(|(new, old)| new == old || !base.contains(new))
    };
    (is_aligned(ours) && is_aligned(theirs)).then_some(())?;
    let line = |((base, ours), theirs): ((&&'a str, &&'a str), &&'a str)| {
        if ours == base { Some(*theirs) } else { (theirs == base || theirs == ours).then_some(*ours) }
    };
    base.iter().zip(ours).zip(theirs).map(line).collect()
}

/// For a stretch of which one side changed only the start, and the other only the end.
fn end_to_end<'a>(base: &[&'a str], ours: &[&'a str], theirs: &[&'a str]) -> Option<Vec<&'a str>> {
    [(ours, theirs), (theirs, ours)].into_iter().find_map(|(first, second)| {
        let tail = common_lines(base.iter().rev().copied(), first.iter().rev().copied());
        let head = common_lines(base.iter().copied(), second.iter().copied());
        let cut = base.len() - tail;
        // Lines that both sides add at one place have no order.
        let both_add = cut == head && first.len() > base.len() && second.len() > base.len();
        (cut <= head && !base.is_empty() && !both_add)
            .then(|| [&first[..first.len() - tail], &second[cut..]].concat())
    })
}
