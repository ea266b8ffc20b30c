//! One entry, as the checks look at it.

use serde_json::{Value, json};

use super::finding::{Check, Finding};
use crate::contract::Contract;
use crate::expression::{Expression, Input, Outline, Possibility, Reference, Root};
use crate::json::path::{Path, Step};
use crate::rules::{Entry, Source, reading};
use crate::spec::{ContractSpec, Enforcement, FieldSpec, Target};

#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub contract: &'a Contract,
    pub index: usize,
    pub entry: &'a Entry,
}

/// Where in the object a reference leads.
#[derive(Clone)]
pub(super) struct Reach {
    /// More than one if `parent` may be either of two maps.
    pub paths: Vec<Path>,
    /// Only `has()` is asked of the paths.
    pub is_presence: bool,
    /// In `'key' in holder`, what is looked for in the paths.
    member: Option<(Step, Option<(usize, usize)>)>,
    /// The positions of the paths' last steps: those that the expression spells out.
    positions: Vec<Option<(usize, usize)>>,
}

impl Reach {
    /// `own` is the path of the entry that the expression belongs to.
    pub fn of(contract: &Contract, own: &Path, reference: &Reference) -> Option<Self> {
        let (root, steps) = match (reference.root.as_str(), &reference.steps[..]) {
            ("object", steps) => (Root::Object, steps),
            ("parent", steps) => (Root::Parent, steps),
            ("self" | "oldSelf", steps) => (Root::Value, steps),
            ("fields", [(Step::Key(name), _), steps @ ..]) => {
                (Root::Field(contract.rules.entries.iter().find(|entry| entry.name == **name)?.path.clone()), steps)
            }
            _ => return None,
        };
        let (member, steps) = match steps.split_last() {
            Some((last, above)) if reference.asks_membership() => (Some(last.clone()), above),
            _ => (None, steps),
        };
        let (steps, positions): (Vec<_>, _) = steps.iter().cloned().unzip();
        Some(Self {
            paths: reading::roots(&Input::new(root), own).iter().map(|root| root.join(&steps)).collect(),
            is_presence: reference.asks_presence(),
            member,
            positions,
        })
    }

    /// The reach of `'key' in holder`, if the holder is a map.
    pub fn as_key(&self) -> Option<Self> {
        let (step, position) = self.member.as_ref()?;
        Some(Self {
            paths: self.paths.iter().map(|path| path.join(std::slice::from_ref(step))).collect(),
            is_presence: true,
            member: None,
            positions: [&self.positions[..], &[*position]].concat(),
        })
    }

    pub fn position(&self, path: &Path, step: usize) -> Option<(usize, usize)> {
        *self.positions.get((step + self.positions.len()).checked_sub(path.0.len())?)?
    }
}

/// The contract as it judges an object that it selects. One that only warns today is meant to deny one day.
pub(super) fn strict(contract: &Contract) -> Option<Contract> {
    let (enforcement, exempt) = (Enforcement::Deny, <_>::default());
    let spec = ContractSpec { enforcement, exempt, object_selector: None, ..contract.spec().clone() };
    Contract::compile(contract.name(), spec).ok()
}

pub(super) fn reads_the_kind(expression: &Expression) -> bool {
    let is_kind = |input: &Input| {
        input.root == Root::Object && matches!(&input.keys[..], [key] if ["kind", "apiVersion"].contains(&&**key))
    };
    expression.mentions().iter().any(|mention| is_kind(&mention.input))
}

/// The value of a reference to a param.
pub(super) fn param<'a>(contract: &'a Contract, reference: &Reference) -> Option<&'a Value> {
    let length = reference.steps.len().saturating_sub(usize::from(reference.asks_membership()));
    let path = Path(reference.steps[..length].iter().map(|(step, _)| step.clone()).collect());
    let mut keys = path.keys();
    let first =
        contract.spec().params.get(&**keys.next()?).filter(|_| reference.root == "params" && !path.has_wildcard());
    keys.try_fold(first?, |holder, key| holder.get(&**key)).filter(|value| !value.is_null())
}

impl<'a> Subject<'a> {
    pub fn all(contract: &'a Contract) -> impl Iterator<Item = Self> + Clone {
        contract.rules.entries.iter().enumerate().map(move |(index, entry)| Self { contract, index, entry })
    }

    pub fn spec(self) -> &'a FieldSpec {
        &self.contract.spec().fields[self.index]
    }

    pub fn place(self, key: &str) -> String {
        format!("spec.fields[{}].{key}", self.index)
    }

    pub fn ignores(self, check: Check) -> bool {
        self.spec().ignore_lint.get(&check.to_string()).is_some_and(|reason| !reason.trim().is_empty())
    }

    /// A finding at one of the entry's keys, unless the entry has it ignored.
    pub fn finding(self, check: Check, key: &str, message: String, fix: impl Into<String>) -> Option<Finding> {
        (!self.ignores(check)).then(|| Finding::new(self.contract, check, self.place(key), message, fix))
    }

    /// Each expression but the messages, with the key that it is in.
    pub fn expressions(self) -> impl Iterator<Item = (String, &'a Expression)> {
        let Entry { when, rewrite, unless, .. } = self.entry;
        let deciding = [
            ("when", when.as_ref()),
            ("valueExpression", self.entry.value_expression()),
            ("rewrite", rewrite.as_ref()),
            ("unless", unless.as_ref()),
        ];
        let deciding = deciding.into_iter().filter_map(|(key, expression)| Some((key.to_owned(), expression?)));
        deciding.chain(
            self.entry.checks.iter().enumerate().map(|(n, check)| (format!("validations[{n}].rule"), &check.rule)),
        )
    }

    /// Each `messageExpression`, with the key that it is in.
    pub fn messages(self) -> impl Iterator<Item = (String, &'a Expression)> {
        let of_checks = self.entry.checks.iter().enumerate().filter_map(|(n, check)| {
            Some((format!("validations[{n}].messageExpression"), check.message_expression.as_ref()?))
        });
        self.entry.message_expression.iter().map(|own| ("messageExpression".to_owned(), own)).chain(of_checks)
    }

    pub fn reaches(self, outline: &Outline) -> Vec<Reach> {
        outline
            .references
            .iter()
            .filter_map(|reference| Reach::of(self.contract, &self.entry.path, reference))
            .collect()
    }

    /// Whether the entry applies to every object, with the params as they are.
    pub fn always_applies(self) -> bool {
        self.entry.when.as_ref().is_none_or(|when| {
            when.mentions().is_empty() && when.on(&Value::Null).test(<_>::default(), &<_>::default()) == Ok(true)
        })
    }

    /// The key that holds the entry's value.
    pub fn value_key(self) -> &'static str {
        if self.entry.value_expression().is_some() { "valueExpression" } else { "value" }
    }

    /// Whether `when` keeps the entry from one of several targets.
    pub fn leaves_out(self, target: &Target) -> bool {
        let object = json!({"apiVersion": target.api_version, "kind": target.kind});
        let is_false = |when: &Expression| when.on(&object).test(<_>::default(), &<_>::default()) == Ok(false);
        self.entry.when.as_ref().is_some_and(|when| reads_the_kind(when) && is_false(when))
    }

    /// The entry with its normalization and no rule.
    pub fn form(self) -> FieldSpec {
        let FieldSpec { name, path, aliases, absent_means, empty_is_absent, normalize, .. } = self.spec().clone();
        FieldSpec { name, path, aliases, absent_means, empty_is_absent, normalize, ..FieldSpec::default() }
    }

    /// The contract with `own` for this entry, the other entries' [forms](Self::form), and nothing that skips an object.
    pub fn with_only(self, own: FieldSpec) -> Option<Contract> {
        let mut fields: Vec<_> = Self::all(self.contract).map(Self::form).collect();
        fields[self.index] = own;
        let ContractSpec { targets, subresources, params, variables, .. } = self.contract.spec().clone();
        Contract::compile(
            self.contract.name(),
            ContractSpec { targets, subresources, params, variables, fields, ..<_>::default() },
        )
        .ok()
    }

    /// The values that the entry is known to write, in some case.
    pub fn literals(self) -> Vec<Value> {
        let literal = |possibility| if let Possibility::Literal(value) = possibility { Some(value) } else { None };
        let item = self.entry.added_item.as_ref().filter(|item| item.below.0.is_empty());
        let with_keys = |value: Value| item.map_or_else(|| value.clone(), |item| item.holding(value.clone()));
        self.possibilities().into_iter().filter_map(literal).map(with_keys).collect()
    }

    pub fn has_only_literals(self) -> bool {
        self.possibilities().iter().all(|possibility| matches!(possibility, Possibility::Literal(_)))
    }

    /// The value, if it is the same for every object.
    pub fn constant(self) -> Option<Value> {
        let varies = self.entry.value_expression().is_some_and(|value| !value.mentions().is_empty());
        self.literals().pop().filter(|_| !varies)
    }

    /// What the entry may write, with params looked up.
    fn possibilities(self) -> Vec<Possibility> {
        let expression = match &self.entry.source {
            Some(Source::Computed(expression)) => expression,
            Some(Source::Literal(value)) => return vec![Possibility::Literal(value.clone())],
            None => return Vec::new(),
        };
        if expression.mentions().is_empty() {
            let constant = expression.on(&Value::Null).compute(<_>::default(), &<_>::default());
            return constant.ok().flatten().map(Possibility::Literal).into_iter().collect();
        }
        let look_up = |possibility| match &possibility {
            Possibility::Reference(reference) => {
                param(self.contract, reference).cloned().map_or(possibility, Possibility::Literal)
            }
            _ => possibility,
        };
        expression.outline().possibilities.into_iter().map(look_up).collect()
    }
}
