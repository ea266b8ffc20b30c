//! Chooses the kinds to scan.

use std::rc::Rc;

use crate::discovery::{Discovery, Resource};
use crate::error::Error;
use crate::options::{Namespaces, Options};
use crate::report::Skipped;
use crate::rules::Rules;

/// All the objects of a kind, or one by name.
#[derive(Debug)]
pub struct Target {
    pub resource: Rc<Resource>,
    pub name: Option<String>,
}

/// What will be scanned, and what is left out.
#[derive(Debug, Default)]
pub struct Plan {
    pub targets: Vec<Target>,
    pub skipped: Vec<Skipped>,
}

impl Plan {
    /// Every kind that is intercepted on UPDATE or DELETE. `extensions` are the API versions that other servers answer for.
    pub fn intercepted(discovery: &Discovery, rules: &Rules, extensions: &[String], options: &Options) -> Self {
        let mut plan = Self::default();
        for resource in discovery.kinds.iter().filter_map(|kind| best_version(kind, rules)) {
            if rules.covering(resource).next().is_none() {
                continue;
            }
            // The two groups are views of the same stored events.
            if resource.is("events.k8s.io", "events") && plan.targets.iter().any(|t| t.resource.is("", "events")) {
                continue;
            }
            let reason = if resource.is_secret() {
                "Secrets are checked only when named"
            } else if extensions.contains(&resource.api_version()) {
                "kinds of an extension API server, which might ignore dryRun, are checked only when named"
            } else if !resource.namespaced && options.namespaces != Namespaces::All {
                "cluster-scoped kinds are checked with -A, or when named"
            } else {
                plan.add(resource, None);
                continue;
            };
            plan.skipped.push(Skipped { resource: resource.name(), reason });
        }
        plan
    }

    /// The kinds and objects that the user named.
    pub fn named(discovery: &Discovery, rules: &Rules, options: &Options) -> Result<Self, Error> {
        let mut plan = Self::default();
        for argument in &one_by_one(discovery, &options.resources) {
            let (kind, name) = argument.split_once('/').map_or((&**argument, None), |(kind, name)| (kind, Some(name)));
            if kind.is_empty() || name.is_some_and(|name| name.is_empty() || name.contains('/')) {
                return Err(Error::Malformed(argument.clone()));
            }
            if let Some(versions) = discovery.named(kind) {
                let resource = best_version(versions, rules).ok_or_else(|| Error::Unsupported(versions[0].name()))?;
                let everywhere = resource.namespaced && options.namespaces == Namespaces::All;
                if name.is_some() && (everywhere || options.selector.is_some()) {
                    return Err(Error::NameWithFilter(argument.clone()));
                }
                plan.add(resource, name);
            } else if name.is_none() && discovery.category(kind).next().is_some() {
                let resources = discovery.category(kind).filter_map(|versions| best_version(versions, rules));
                resources.filter(|resource| !resource.is_secret()).for_each(|resource| plan.add(resource, None));
            } else {
                let unavailable = discovery.unavailable.iter().map(|each| each.api_version.clone()).collect();
                return Err(Error::NoSuchResource { name: kind.to_owned(), unavailable });
            }
        }
        Ok(plan)
    }

    /// Adds a target so that no object is checked twice.
    fn add(&mut self, resource: &Rc<Resource>, name: Option<&str>) {
        let same_kind = |target: &Target| target.resource.is(&resource.group, &resource.plural);
        if self.targets.iter().any(|t| same_kind(t) && (t.name.is_none() || t.name.as_deref() == name)) {
            return;
        }
        if name.is_none() {
            self.targets.retain(|target| !same_kind(target));
        }
        self.targets.push(Target { resource: Rc::clone(resource), name: name.map(str::to_owned) });
    }
}

/// Each argument as `TYPE` or `TYPE/NAME`. After a type come more types or else, as for kubectl, names.
fn one_by_one(discovery: &Discovery, arguments: &[String]) -> Vec<String> {
    let is_type = |word: &str| discovery.named(word).is_some() || discovery.category(word).next().is_some();
    match arguments {
        [kinds, names @ ..]
            if !arguments.iter().any(|argument| argument.contains('/'))
                && !names.iter().flat_map(|name| name.split(',')).all(is_type) =>
        {
            kinds.split(',').flat_map(|kind| names.iter().map(move |name| format!("{kind}/{name}"))).collect()
        }
        _ => arguments.iter().flat_map(|argument| argument.split(',')).map(str::to_owned).collect(),
    }
}

/// The version through which the most rules see an update; among equals, the one that the server prefers.
fn best_version<'a>(versions: &'a [Rc<Resource>], rules: &Rules) -> Option<&'a Rc<Resource>> {
    let usable = versions.iter().filter(|resource| resource.can_be_checked());
    usable.min_by_key(|resource| std::cmp::Reverse(rules.covering(resource).count()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::discovery::tests::resource;

    fn discovery() -> Discovery {
        Discovery::of(vec![
            resource("", "v1", "Secret"),
            resource("", "v1", "Event"),
            Resource { namespaced: false, ..resource("", "v1", "Node") },
            Resource { verbs: Some(vec!["create".into()]), ..resource("", "v1", "Binding") },
            resource("events.k8s.io", "v1", "Event"),
            resource("admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration"),
            Resource { categories: Some(vec!["all".into()]), ..resource("a.dev", "v2", "Widget") },
            resource("a.dev", "v1", "Widget"),
            resource("extension.dev", "v1", "Gadget"),
        ])
    }

    fn options(resources: &[&str], namespaces: Namespaces) -> Options {
        let resources = resources.iter().map(ToString::to_string).collect();
        let (concurrency, page_size) = (1.try_into().unwrap(), 1.try_into().unwrap());
        Options { resources, namespaces, selector: None, rate: None, concurrency, page_size }
    }

    fn targets(plan: &Plan) -> Vec<String> {
        let describe =
            |t: &Target| format!("{} {}{}", t.resource.api_version(), t.resource.kind, t.name.as_deref().unwrap_or(""));
        plan.targets.iter().map(describe).collect()
    }

    fn named(resources: &[&str]) -> Result<Vec<String>, String> {
        let plan = Plan::named(&discovery(), &Rules::default(), &options(resources, Namespaces::One("n".into())));
        plan.map(|plan| targets(&plan)).map_err(|error| error.to_string())
    }

    #[test]
    fn a_wildcard_takes_each_kind_once_and_says_what_it_leaves_out() {
        let rules = Rules::of_webhooks(json!([{"name": "all"}]));
        let plan = |scope| Plan::intercepted(&discovery(), &rules, &["extension.dev/v1".into()], &options(&[], scope));
        assert_eq!(targets(&plan(Namespaces::All)), ["v1 Event", "v1 Node", "a.dev/v2 Widget"]);
        let skipped: Vec<_> = plan(Namespaces::One("n".into())).skipped.into_iter().map(|s| s.resource).collect();
        assert_eq!(skipped, ["secrets", "nodes", "gadgets.extension.dev"]);
    }

    #[test]
    fn a_kind_is_checked_through_the_version_that_an_exact_rule_names() {
        let rule = json!({"operations": ["UPDATE"], "apiGroups": ["a.dev"], "apiVersions": ["v1"], "resources": ["*"]});
        let rules = Rules::of_webhooks(json!([{"name": "old", "matchPolicy": "Exact", "rules": [rule]}]));
        let plan = Plan::intercepted(&discovery(), &rules, &[], &options(&[], Namespaces::All));
        assert_eq!(targets(&plan), ["a.dev/v1 Widget"]);
    }

    #[test]
    fn names_may_overlap_without_anything_being_checked_twice() {
        assert_eq!(
            named(&["widget/1", "secrets,all", "widgets", "widget/2"]).unwrap(),
            ["v1 Secret", "a.dev/v2 Widget"]
        );
        assert_eq!(named(&["node", "1", "secret", "1"]).unwrap(), ["v1 Node1", "v1 Nodesecret"]);
        assert_eq!(named(&["node", "secret"]).unwrap(), ["v1 Node", "v1 Secret"]);
        assert_eq!(named(&["node/1", "node/2", "node/1"]).unwrap(), ["v1 Node1", "v1 Node2"]);
    }

    #[test]
    fn a_name_that_cannot_be_checked_is_an_error() {
        assert_eq!(named(&["widgts"]).unwrap_err(), r#"the server has no resource type "widgts""#);
        assert!(named(&["bindings"]).unwrap_err().starts_with("bindings cannot be checked"));
        for malformed in ["", "widgets/", "/w", "widgets/a/b", "widgets,"] {
            assert!(named(&[malformed]).unwrap_err().ends_with("is not of the form TYPE or TYPE/NAME"), "{malformed}");
        }
    }
}
