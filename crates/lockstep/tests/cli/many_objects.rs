//! `admit` on what people really have: streams, lists, dumps and folders.

use serde_json::{Value, json};

use crate::support::{CONTRACT, Sandbox, widget, yaml};

fn list(items: &[Value]) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items, "metadata": {"resourceVersion": ""}})
}

fn pairing(old: &[Value], new: &[Value]) -> Sandbox {
    Sandbox::new().with("old.yaml", yaml(&[list(old)])).with("new.yaml", yaml(new))
}

#[test]
fn every_wrapping_of_the_same_objects_gives_the_same_verdicts() {
    let objects = [widget("a", "gold"), widget("b", "tin")];
    let bare_items = objects.clone().map(|object| json!({"metadata": object["metadata"], "spec": object["spec"]}));
    let forms = [
        yaml(&objects),
        yaml(&objects).replace("---", "---# Source: b.yaml"),
        yaml(&objects).replace("---\n", "---\t# b\r\n\u{feff}"),
        yaml(&[list(&objects)]),
        yaml(&[list(&[list(&objects)])]),
        format!("{:#}", list(&objects)),
        format!("{}\n{}\n", objects[0], objects[1]),
        format!("{}\n---\n{}\n", objects[0], objects[1]),
        json!({"apiVersion": "example.com/v1", "kind": "WidgetList", "items": bare_items}).to_string(),
    ];
    for form in forms {
        let run = Sandbox::new().pipe(&form, "admit -c contract.yaml -f - -o json");
        assert_eq!(run.exits(1).verdicts(), ["CREATE a admitted", "CREATE b Invalid"], "{form}");
    }
}

#[test]
fn objects_that_no_contract_targets_are_counted() {
    let chart = format!(
        "---\n# Source: shop/templates/off.yaml\n---\n# Source: shop/templates/service.yaml\napiVersion: v1\n\
         kind: Service\nmetadata: {{name: shop}}\n---\n# Source: shop/templates/widget.yaml\n{}",
        yaml(&[widget("a", "gold")])
    );
    let summary = "1 admitted, 0 refused, 1 that no contract targets (1 v1 Service)\n";
    let sandbox = Sandbox::new();
    sandbox.pipe(&chart, "admit -c contract.yaml -f -").exits(0).prints("Widget a (<stdin>:10)").prints(summary);
    let run = sandbox.pipe(&chart, "admit -c contract.yaml -f - -o json").exits(0).remarks(summary);
    assert_eq!(run.verdicts(), ["CREATE shop skipped", "CREATE a admitted"]);
}

#[test]
fn a_violation_in_a_list_points_at_its_own_item() {
    let dump = "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: example.com/v1, kind: Widget}\n\
                - apiVersion: example.com/v1\n  kind: Widget\n  spec:\n    tier: tin\n";
    Sandbox::new().with("dump.yaml", dump).admit("-f dump.yaml").exits(1).prints("error: dump.yaml:8:5: spec.tier");
}

#[test]
fn folders_are_read_at_any_depth_in_order_without_hidden_or_other_files() {
    let sandbox = Sandbox::new()
        .with("rules/widgets.yml", CONTRACT)
        .with("rules/role.yaml", "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}")
        .with("app/b/b.json", widget("b", "tin").to_string())
        .with("app/a.YAML", yaml(&[widget("a", "gold")]))
        .with("app/.git/c.yaml", "{")
        .with("app/README.md", "{");
    assert_eq!(sandbox.run("admit -c rules -f app -o json").verdicts(), ["CREATE a admitted", "CREATE b Invalid"]);
}

#[test]
fn a_template_in_a_folder_is_named_and_the_rest_is_judged() {
    let quoted = yaml(&[widget("{{ .Release.Name }}", "tin")]);
    let sandbox = Sandbox::new()
        .with("app/a.yaml", "{{- if .Values.enabled }}\nkind: Widget\n{{- end }}\n")
        .with("app/b.yaml", "kind: Widget\nspec:\n  tier: {{ .Values.tier }}\n")
        .with("app/d.yaml", "kind: Widget\nspec:\n  tier: \"é{{ .a }}-{{ include \"x\" . }}\"\n")
        .with("app/chart/Chart.yaml", "apiVersion: v2\nname: shop\n")
        .with("app/chart/values.yaml", "tier: gold\n")
        .with("app/chart/templates/c.yaml", quoted)
        .with("app/z.yaml", yaml(&[widget("z", "tin")]));
    let run = sandbox.admit("-f app -o json").exits(1);
    assert_eq!(run.verdicts(), ["CREATE z Invalid"]);
    ["a", "b", "d", "chart/templates/c"]
        .iter()
        .fold(run, |run, name| run.remarks(&format!("app/{name}.yaml is a template")));

    sandbox.admit("-f app/b.yaml").fails_with(&["app/b.yaml:3:", "render it first"]);
    sandbox.admit("-f app/chart").fails_with(&["app/chart holds no document"]);
    let mistyped = sandbox.with("app/alert.yaml", "summary: '{{ $labels.job }}'\n  for: 5m\n");
    mistyped.admit("-f app").fails_with(&["app/alert.yaml:2:", "not valid YAML"]);
    let between = mistyped.with("app/alert.yaml", "summary: '{{ $labels.job }} isn't up on {{ $labels.node }}'\n");
    between.admit("-f app").fails_with(&["app/alert.yaml:1:", "not valid YAML"]);
}

#[test]
fn a_kustomization_in_a_folder_is_counted_even_without_a_kind() {
    let sandbox = Sandbox::new()
        .with("app/kustomization.yaml", "resources: [a.yaml]\n")
        .with("app/a.yaml", yaml(&[widget("a", "gold")]));
    sandbox.admit("-f app").exits(0).prints("1 admitted").prints("Kustomization").remarks("kustomize build");
}

#[test]
fn old_and_new_are_paired_by_kind_namespace_and_name() {
    let mut other_kind = widget("x/c", "gold");
    other_kind["kind"] = "Gadget".into();
    let old = [widget("y/a", "silver"), widget("x/b", "gold"), widget("x/a", "gold"), other_kind];
    let new = [widget("x/a", "silver"), widget("y/a", "silver"), widget("y/b", "silver"), widget("x/c", "silver")];
    let run = pairing(&old, &new).admit("-f new.yaml --old old.yaml -o json").remarks("no new version: 2; --prune");
    assert_eq!(run.verdicts(), ["UPDATE a Immutable", "UPDATE a admitted", "CREATE b admitted", "CREATE c admitted"]);
}

#[test]
fn prune_judges_what_is_left_as_deletes() {
    let sandbox = pairing(&[widget("a", "gold"), widget("b", "gold")], &[widget("a", "gold")]);
    let run = sandbox.admit("-f new.yaml --old old.yaml --prune -o json").exits(1);
    assert_eq!(run.verdicts(), ["UPDATE a admitted", "DELETE b Protected"]);
}

#[test]
fn an_object_without_a_namespace_takes_that_of_its_only_namesake() {
    let run = pairing(&[widget("x/a", "gold")], &[widget("a", "silver")]).admit("-f new.yaml --old old.yaml -o json");
    assert_eq!(run.verdicts(), ["UPDATE a Immutable"]);
    assert_eq!(run.lines()[0]["object"]["metadata"]["namespace"], "x");
}

#[test]
fn several_namesakes_need_a_namespace() {
    let sandbox = pairing(&[widget("x/a", "gold"), widget("y/a", "silver")], &[widget("a", "silver")]);
    sandbox.admit("-f new.yaml --old old.yaml").fails_with(&["could be the stored object at", "with -n"]);
    assert_eq!(sandbox.admit("-f new.yaml --old old.yaml -n x -o json").verdicts(), ["UPDATE a Immutable"]);
    assert_eq!(sandbox.admit("-f new.yaml --old old.yaml -n z -o json").verdicts(), ["CREATE a admitted"]);
}

#[test]
fn an_object_stored_twice_is_an_error() {
    let sandbox = pairing(&[widget("x/a", "gold"), widget("x/a", "silver")], &[widget("x/a", "silver")]);
    sandbox.admit("-f new.yaml --old old.yaml").fails_with(&["give each stored object once"]);
}

#[test]
fn two_single_objects_that_differ_in_name_are_not_silently_a_create() {
    let sandbox = pairing(&[], &[widget("b", "silver")]).with("old.yaml", yaml(&[widget("a", "gold")]));
    sandbox.admit("-f new.yaml --old old.yaml").fails_with(&["Widget b cannot be an update of Widget a"]);
}

#[test]
fn an_empty_list_is_nothing_but_an_empty_stream_is_an_error() {
    let sandbox = pairing(&[], &[widget("a", "gold")]);
    assert_eq!(sandbox.admit("-f new.yaml --old old.yaml -o json").verdicts(), ["CREATE a admitted"]);
    sandbox.admit("-f old.yaml").exits(0).prints("0 admitted, 0 refused");
    sandbox.pipe("---\n# nothing\n", "admit -c contract.yaml -f -").fails_with(&["<stdin> holds no document"]);
}
