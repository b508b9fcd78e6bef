//! One sort for every list that is ordered by a number. Each use of the standard library's would add about 7 KB to
//! the page's WebAssembly.

/// Puts the lowest rank first, and keeps the order of equal ones.
pub(crate) fn by_rank<T>(items: &mut [T], rank: impl Fn(&T) -> f32) {
    let mut order = Vec::from_iter(items.iter().map(rank).zip(0..));
    ranked(&mut order);
    for place in 0..order.len() {
        // An item that was before this place has been swapped to where its own entry says.
        let mut from = order[place].1;
        while from < place {
            from = order[from].1;
        }
        order[place].1 = from;
        items.swap(place, from);
    }
}

/// Likewise for ranks with their indices.
pub fn ranked(pairs: &mut [(f32, usize)]) {
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_orders_as_a_stable_sort_does() {
        for length in 0..40_u8 {
            let mut items = Vec::from_iter((0..length).map(|index| (index.wrapping_mul(151) % 7, index)));
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            super::by_rank(&mut items, |item| item.0.into());
            assert_eq!(items, expected);
        }
    }
}
