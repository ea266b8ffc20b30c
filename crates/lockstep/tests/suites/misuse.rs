//! The rarer keys and the outside inputs where they cannot work: each is a fault with its reason, and a caret if it is
//! inside an expression.

use lockstep_core::Request;
use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::{check_all, compile, widget};

fn spec(entry: &str) -> Value {
    let variables = "[{name: user, expression: request.userInfo}, {name: who, expression: variables.user.username}]";
    serde_saphyr::from_str(&format!("{{variables: {variables}, fields: [{{name: a, {entry}}}]}}")).unwrap()
}

/// The one fault of a spec is at this place and column, which is 0 for none, and has these words.
fn is_refused(spec: &Value, place: &str, column: usize, words: &str) -> Result<(), String> {
    let faults = compile(spec.clone()).err().ok_or(format!("{spec} compiles"))?;
    match &faults.0[..] {
        [only]
            if only.place == place && only.position.map_or(0, |it| it.1) == column && only.message.contains(words) =>
        {
            Ok(())
        }
        _ => Err(format!("{spec}: {faults}")),
    }
}

#[test]
fn a_key_that_cannot_work_in_its_entry_is_refused() {
    let rule = |rule: &str| format!("path: spec.a, validations: [{{{rule}}}]");
    let created = |text: &str| rule(&format!("createOnly: true, rule: \"{text}\""));
    let rows = [
        ("path: spec.a, when: request.dryRun".to_owned(), "when", 1, "also asked of stored objects"),
        ("path: spec.a, when: \"'a' == variables.who\"".to_owned(), "when", 8, "`request`, which variables.who reads,"),
        (
            "path: spec.a, updatePolicy: Derived, valueExpression: namespaceObject.kind".to_owned(),
            "valueExpression",
            1,
            "`Derived`",
        ),
        ("path: spec.a, rewrite: self + variables.who".to_owned(), "rewrite", 8, "outside input"),
        (rule("rule: self == request.userInfo.uid"), "validations[0].rule", 9, "`createOnly` or `updateOnly`"),
        (
            rule("rule: \"lookup('v1', 'Pod', 'a', self).hasValue()\""),
            "validations[0].rule",
            7,
            "`lookup` is an outside input",
        ),
        (created("lookup('v1', 'Secret', 'a', self).hasValue()"), "validations[0].rule", 14, "forbidden kind"),
        (created("lookup('v1', self, 'a', 'b').hasValue()"), "validations[0].rule", 14, "literal strings"),
        (created("lookup('apps', 'Deployment', 'a', 'b').hasValue()"), "validations[0].rule", 8, "GROUP/VERSION"),
        (created("lookup('v1', 'Pod', self)"), "validations[0].rule", 7, "wrong arguments"),
        (created("request.operation == ''"), "validations[0].rule", 9, "use `createOnly` or `updateOnly`"),
        (created("request.userInfo.usrname == ''"), "validations[0].rule", 18, "did you mean `username`?"),
        (rule("rule: variables.whom"), "validations[0].rule", 1, "did you mean `who`?"),
        (rule("rule: key == 1"), "validations[0].rule", 1, "wildcard"),
        (rule("rule: self, optionalOldSelf: true"), "validations[0].optionalOldSelf", 0, "mentions `oldSelf`"),
        (rule("rule: self, createOnly: true, updateOnly: true"), "validations[0].createOnly", 0, "never run"),
        (rule("rule: self, messageExpression: oldSelf"), "validations[0].messageExpression", 1, "message for a change"),
        ("path: spec.a, messageExpression: self".to_owned(), "messageExpression", 0, "put it in a validation"),
        ("path: spec.a, unless: 'true', required: true".to_owned(), "unless", 0, "use `when`"),
        ("path: spec.a, unless: self, updatePolicy: Immutable".to_owned(), "unless", 1, "unknown variable `self`"),
        ("path: spec.a, rewrite: oldSelf".to_owned(), "rewrite", 1, "unknown variable `oldSelf`"),
        ("path: spec.a, rewrite: self, value: 1, updatePolicy: Derived".to_owned(), "rewrite", 0, "`Derived`"),
        ("path: metadata.name, rewrite: self".to_owned(), "rewrite", 0, "another object"),
        ("path: 'spec.a[name=x].name', value: z, addItem: true".to_owned(), "addItem", 0, "names the item"),
        ("path: metadata, rewrite: self".to_owned(), "rewrite", 0, "finalizers"),
        ("path: 'spec.a[name=*].b', value: 1, addItem: true".to_owned(), "addItem", 0, "names the item"),
        ("path: 'spec.a[name=x].b[*]', value: 1, addItem: true".to_owned(), "addItem", 0, "no wildcard after it"),
        ("path: 'spec.a[name=x].b', addItem: true".to_owned(), "addItem", 0, "needs a default"),
        ("path: 'spec.a[name=x]', value: 1, addItem: true".to_owned(), "value", 0, "must be a map"),
        ("path: 'spec.a[port=*,protocol=TCP]'".to_owned(), "path", 24, "use `when` and `key`"),
    ];
    check_all(rows, |(entry, key, column, words)| {
        is_refused(&spec(&entry), &format!("spec.fields[0].{key}"), column, words)
    });
}

fn variables(expressions: impl IntoIterator<Item = String>) -> Value {
    let named = |(index, expression)| json!({"name": format!("v{index}"), "expression": expression});
    json!({"variables": expressions.into_iter().enumerate().map(named).collect::<Vec<_>>()})
}

#[test]
fn a_variable_sees_only_the_object_and_the_variables_before_it() {
    check_all(
        [("variables.v0", "before this"), ("variables.v1", "before this"), ("parent", "only an entry")],
        |(text, words)| {
            is_refused(&variables([text, "1"].map(str::to_owned)), "spec.variables[0].expression", 1, words)
        },
    );
    let deep = (0..3).map(|n| {
        format!("{}{}", if n == 0 { "1".to_owned() } else { format!("variables.v{}", n - 1) }, "+1".repeat(25))
    });
    is_refused(&variables(deep), "spec.variables[2].expression", 0, "nested too deeply").unwrap();
}

#[test]
fn variables_that_each_use_two_earlier_ones_cost_no_more_than_their_text() {
    let doubling = (0..30).map(|n| {
        if n < 2 { "object.spec.n".to_owned() } else { format!("variables.v{} + variables.v{}", n - 1, n - 2) }
    });
    let mut spec = variables(doubling);
    let when = "variables.v29 > 0";
    spec["fields"] = json!([{"name": "n", "path": "spec.n", "when": when, "updatePolicy": "Immutable", "validations": [{"rule": "variables.v29 == 832040"}]}]);
    let contract = compile(spec).unwrap();
    assert!(contract.validate(&Request::create(&widget(&json!({"n": 1})))).allowed);
    assert_eq!(lockstep_core::lint::check(&contract, &[], &[]), []);
}

#[test]
fn admit_finds_referents_in_its_input_and_explains_the_rarer_keys() {
    let contract = "apiVersion: lockstep.dev/v1alpha1\nkind: FieldContract\nmetadata: {name: c}\nspec:
  targets: [{apiVersion: example.com/v1, kind: Widget}]
  variables: [{name: isBig, expression: object.spec.size > 3}]
  fields:
  - {name: tag, path: 'spec.tags[*]', rewrite: self.lowerAscii(), updatePolicy: Immutable, unless: variables.isBig && key == 0}
  - {name: owner, path: spec.owner, valueExpression: \"request.userInfo.username + namespaceObject.metadata.labels.?team.orValue('')\"}
  - {name: price, path: spec.price, valueExpression: \"lookup('v1', 'ConfigMap', 'shop', 'prices').?data.tea\"}";
    let object = |tag: &str| widget(&json!({"size": 4, "tags": [tag]})).to_string();
    let others = "{apiVersion: v1, kind: ConfigMap, metadata: {name: prices}, data: {tea: cheap}}\n---\n\
                  {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: '@retail'}}}";
    let sandbox = Sandbox::new()
        .with("c.yaml", contract)
        .with("new.json", object("B"))
        .with("old.json", object("a"))
        .with("others.yaml", others);
    sandbox
        .run("admit -c c.yaml -n shop --user ann -f new.json others.yaml")
        .exits(0)
        .prints("spec.owner = \"ann@retail\"")
        .prints("spec.price = \"cheap\"");
    let alone = sandbox.run("admit -c c.yaml -n shop -f new.json").exits(0);
    assert!(alone.stderr.contains("ConfigMap shop/prices is not in the input"), "{}", alone.stderr);
    let explained = sandbox.run("admit -c c.yaml -f new.json --old old.json --explain").exits(0);
    explained
        .prints("rewritten  \"b\"")
        .prints("key        0")
        .prints("unless     holds")
        .prints("variable   isBig = true");
}
