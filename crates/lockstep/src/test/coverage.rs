//! Finds the rules that no case tripped.

use std::collections::BTreeSet;

use lockstep_core::spec::ContractSpec;
use lockstep_core::{Contract, Rule};

use crate::input::Document;

#[derive(Default)]
pub struct Coverage(Vec<Watched>);

struct Watched {
    name: String,
    spec: ContractSpec,
    manifest: Document,
    rules: Vec<Rule>,
    tripped: BTreeSet<Rule>,
}

pub struct Untripped {
    /// The file and line of the rule.
    pub place: String,
    pub description: String,
}

impl Coverage {
    /// The rules of this contract that were tripped so far. Contracts of one name with the same rules count as one,
    /// whatever their suite, params or enforcement.
    pub fn watch(&mut self, manifest: &Document, contract: &Contract) -> &mut BTreeSet<Rule> {
        let (name, spec) = (contract.name(), contract.spec());
        let is_same =
            |it: &Watched| it.name == name && it.spec.fields == spec.fields && it.spec.deletion == spec.deletion;
        let index = self.0.iter().position(is_same).unwrap_or_else(|| {
            self.0.push(Watched {
                name: name.to_owned(),
                spec: spec.clone(),
                manifest: manifest.clone(),
                rules: contract.rules(),
                tripped: BTreeSet::new(),
            });
            self.0.len() - 1
        });
        &mut self.0[index].tripped
    }

    pub fn untripped(&self) -> Vec<Untripped> {
        self.0.iter().flat_map(Watched::untripped).collect()
    }
}

impl Watched {
    fn untripped(&self) -> impl Iterator<Item = Untripped> {
        self.rules.iter().filter(|rule| !self.tripped.contains(rule)).map(|&rule| {
            let (place, description) = self.describe(rule);
            let at = self.manifest.diagnostic(&place, "");
            Untripped {
                place: format!("{}:{}", at.file, at.position.line),
                description: format!("contract {}, {description}", self.name),
            }
        })
    }

    fn describe(&self, rule: Rule) -> (String, String) {
        let fields = &self.spec.fields;
        let of_entry = |index: usize, key: &str, what: &str| {
            (format!("spec.fields[{index}].{key}"), format!("field {}: {what}", fields[index].name))
        };
        match rule {
            Rule::Policy(index) => of_entry(index, "updatePolicy", &format!("{:?}", fields[index].update_policy)),
            Rule::Required(index) => of_entry(index, "required", "required"),
            Rule::Normalize(index) => of_entry(index, "normalize", "a value that does not parse"),
            Rule::Validation(index, number) => {
                let one_line = fields[index].validations[number].rule.split_whitespace().collect::<Vec<_>>().join(" ");
                of_entry(index, &format!("validations[{number}].rule"), &one_line)
            }
            Rule::Deletion(index) => {
                (format!("spec.deletion[{index}].name"), format!("deletion rule {}", self.spec.deletion[index].name))
            }
            other => ("spec".to_owned(), format!("{other:?}")),
        }
    }
}
