//! The live classes, types and sheets.

use dee_admin_protocol::content::{ClassInfo, FieldInfo, Sheet, TypeInfo, VerbInfo};
use dee_compiler as content;
use dee_compiler::{Class, kind_name};
use dee_model::space::Pose;
use dee_model::value::Value;

use super::json;
use crate::live;
use crate::live::LiveContent;
use crate::state::State;
use crate::transaction::Transactions;

fn verb(verb: &content::Verb) -> VerbInfo {
    let args = verb.args.values().map(|argument| FieldInfo::from(&argument.interface()));
    VerbInfo { name: verb.name.clone(), label: verb.label.clone(), args: args.collect() }
}

pub(super) fn describe_types(state: &State) -> Vec<TypeInfo> {
    let types = state
        .schema()
        .type_ids
        .values()
        .filter_map(|id| Some((*id, &state.schema().blueprint(*id)?.declared)));
    let types = types.map(|(id, declared)| {
        let entity_type = &declared.entity_type;
        let bounds = entity_type.shape().map(|shape| shape.bounds(&Pose::default()));
        let color = entity_type.visual.as_ref().and_then(|visual| visual.look.color);
        TypeInfo {
            name: declared.name.clone(),
            class: declared.class.as_ref().map(|class| class.name.clone()),
            kind: entity_type.dynamic.as_ref().map(|dynamic| kind_name(dynamic.kind).to_owned()),
            min: bounds.map(|bounds| bounds.min.into()),
            max: bounds.map(|bounds| bounds.max.into()),
            color: color.map(|[red, green, blue, _]| json::color([red, green, blue, u8::MAX])),
            population: state.entities.of_type(id).len() as u64,
        }
    });
    types.collect()
}

pub(super) fn describe_classes(tx: &Transactions, live: &LiveContent) -> Vec<ClassInfo> {
    let (state, defaults) = (tx.state.borrow(), live.history().defaults(&tx.vm().content));
    let describe = |class: &Class| {
        let fields = class.fields.values().map(|declared| {
            let (default, tuned) = defaults.of_class(class, declared);
            FieldInfo {
                default: default.to_json(),
                tuned,
                inherited: declared.origin != class.origin,
                required: false,
                ..FieldInfo::from(&declared.interface())
            }
        });
        ClassInfo {
            name: class.name.clone(),
            extends: class.parent.clone(),
            mixins: class.mixins.clone(),
            file: class.origin.file.clone(),
            line: class.origin.line,
            fields: fields.collect(),
            verbs: class.verbs.values().map(verb).collect(),
            methods: class.methods.keys().cloned().collect(),
            population: state.locations.count(&state.entities, None, &class.name).unwrap_or(0) as u64,
        }
    };
    tx.vm().content.classes.values().map(|class| describe(class)).collect()
}

pub(super) fn describe_sheets(live: &LiveContent) -> Vec<Sheet> {
    let folder = live::folder(live.history().live());
    let sheets = content::sheet_tables(&folder).into_iter().filter_map(|(name, grid)| {
        let (file, editable) = content::sheet_file(&folder, &name)?;
        let rows = grid.rows.iter().map(|row| row.iter().map(Value::to_json).collect()).collect();
        Some(Sheet { name, file, editable, columns: grid.columns, rows })
    });
    sheets.collect()
}
