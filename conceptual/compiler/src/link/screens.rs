//! Links screens, and checks the signs that types name.

use std::rc::Rc;

use dee_model::value::Value;
use indexmap::IndexMap;

use crate::lua::declare::Declarations;
use crate::parse::screens::ScreenDeclaration;
use crate::tree::node::{NodeData, ValueNode};
use crate::tree::report::Report;

pub(crate) fn link(declared: &Declarations, report: &Report) -> IndexMap<String, Rc<ScreenDeclaration>> {
    for sign in declared.types.values().filter_map(|node| node.get("visual")?.get("sign")) {
        if let NodeData::Plain(Value::Text(name)) = &sign.data
            && !declared.screens.contains_key(name)
        {
            report.unknown::<()>(&sign.key_path, "screen", name, declared.screens.keys());
        }
    }
    let read = |(name, node): (&String, &ValueNode)| {
        Some((name.clone(), Rc::new(ScreenDeclaration::read(name, node, report)?)))
    };
    declared.screens.iter().filter_map(read).collect()
}
