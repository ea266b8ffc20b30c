//! The webhook pairs in `config/examples`, and the contracts that the manual shows.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, repository};
use crate::{check_all, compile, run_path};

fn read(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

#[test]
fn each_pair_passes_its_suite_lints_clean_and_has_at_most_half_the_lines_of_its_go() {
    for (name, most_lines) in [("jobset", 240), ("leaderworkerset", 90)] {
        let folder = format!("config/examples/{name}");
        run_path(&folder, "--fail-untripped").exits(0);
        Run::of(Sandbox::new().command("lint -c").arg(repository().join(&folder)), &[]).exits(0);
        let contract = read(&format!("{folder}/contract.yaml"));
        assert!(contract.lines().count() <= most_lines && contract.lines().all(|line| line.len() <= 140), "{name}");
    }
}

/// The YAML blocks of a page that are a spec, or a list of entries.
fn specs(text: &str) -> Vec<Value> {
    let blocks = text.split("```yaml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let as_spec = |block: Value| {
        if block.is_array() { json!({"fields": block}) } else { block.get("spec").unwrap_or(&block).clone() }
    };
    blocks.map(|block| as_spec(serde_saphyr::from_str(block).unwrap())).collect()
}

#[test]
fn each_recipe_passes_its_cases_with_every_rule_tripped() {
    let (page, cases) =
        (read("docs/recipes.md"), serde_saphyr::from_str::<Value>(include_str!("recipes.yaml")).unwrap());
    let recipes: Vec<_> = page.split("\n## ").skip(1).collect();
    assert_eq!((recipes.len(), cases.as_object().unwrap().len()), (15, 15));
    for recipe in recipes {
        let title = recipe.lines().next().unwrap();
        let [mut spec] = specs(recipe).try_into().unwrap();
        spec["targets"] = json!([{"apiVersion": "example.com/v1", "kind": "Widget"}]);
        let suite = json!({
            "apiVersion": "lockstep.dev/v1alpha1", "kind": "FieldContractTest",
            "contract": {"apiVersion": "lockstep.dev/v1alpha1", "kind": "FieldContract", "metadata": {"name": "recipe"}, "spec": spec},
            "base": {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "w", "namespace": "shop"}},
            "cases": [{"name": title, "steps": cases[title]}],
        });
        Sandbox::new().with("tests.json", suite.to_string()).run("test tests.json --fail-untripped").exits(0);
    }
}

#[test]
fn the_examples_in_the_reference_compile() {
    let pages = ["contracts", "expressions", "outside-inputs"].map(|name| read(&format!("docs/{name}.md")));
    check_all(pages.iter().flat_map(|page| specs(page)), |spec| {
        compile(spec.clone()).map(drop).map_err(|faults| format!("{spec}: {faults}"))
    });
}
