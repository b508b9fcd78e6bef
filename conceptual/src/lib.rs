//! The rules: classes, entities, transactions, custody and the store.
