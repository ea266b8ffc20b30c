//! The size and the text of a refusal.

use serde_json::{Value, json};

use crate::support::{Server, VALIDATE, create, merged, update};

fn messages(answer: &Value) -> Vec<&str> {
    let causes = answer["status"]["details"]["causes"].as_array().unwrap();
    causes.iter().map(|cause| cause["message"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn one_mistake_in_many_items_is_one_cause_with_a_count_and_each_is_counted_as_a_rejection() {
    let server = Server::start().await;
    let answer = server.ask(VALIDATE, &create(json!({"sizes": (100..500).collect::<Vec<_>>()}))).await;
    assert_eq!(messages(&answer), ["100 is too big (Invalid: contract widgets, field size), and 399 more like it"]);
    let series = r#"lockstep_rejections_total{contract="widgets",field="size",operation="CREATE",reason="Invalid"}"#;
    assert_eq!(server.count(series), Some(400));
}

#[tokio::test]
async fn many_long_causes_are_cut_short_and_the_rest_are_counted() {
    let validations = [json!({"rule": "false", "message": "\"<é>\" {actual}".repeat(20)})];
    let field =
        |index| json!({"name": format!("f{index}"), "path": format!("spec.f{index}"), "validations": validations});
    let server = Server::with_spec(&json!({"fields": (0..100).map(field).collect::<Vec<_>>()})).await;
    let spec = (0..100).map(|index| (format!("f{index}"), "\\".repeat(500))).collect();
    let response = server.post(VALIDATE, create(spec).to_string()).await;
    assert!(response.body.len() < 128 * 1024, "{} bytes", response.body.len());

    let answer = response.answer();
    let shown = messages(&answer);
    let count = format!("; and {} more", 100 - shown.len());
    assert!(shown.last().unwrap().ends_with(&count), "{shown:?}");
    assert!(answer["status"]["message"].as_str().unwrap().ends_with(&count));
}

#[tokio::test]
async fn control_characters_reach_neither_a_cause_nor_a_warning() {
    let fields =
        json!([{"name": "f", "path": "spec[*]", "validations": [{"rule": "false", "message": "{actual}\u{7}"}]}]);
    let review = create(json!({"\u{1b}[2J\u{9b}": "\u{1b}[2J\u{9b}\u{7f}\r\n"}));
    for enforcement in ["Deny", "Warn"] {
        let server = Server::with_spec(&json!({"fields": fields, "enforcement": enforcement})).await;
        let answer = server.ask(VALIDATE, &review).await;
        let (status, cause) = (&answer["status"], &answer["status"]["details"]["causes"][0]);
        let texts = [&status["message"], &cause["field"], &cause["message"], &answer["warnings"][0]];
        let all: String = texts.iter().filter_map(|text| text.as_str()).collect();
        assert!(all.contains(r"\u001b") && !all.contains(char::is_control), "{all:?}");
    }
}

#[tokio::test]
async fn an_update_whose_objects_could_neither_be_created_is_a_403_with_the_same_causes() {
    let server = Server::start().await;
    let doomed = update(json!({"color": "red", "sizes": [11]}), json!({"color": "blue", "sizes": [12]}));
    let forbidden = server.ask(VALIDATE, &doomed).await;
    assert_eq!((&forbidden["status"]["code"], &forbidden["status"]["reason"]), (&json!(403), &json!("Forbidden")));
    let text = forbidden["status"].to_string();
    assert!(!text.contains("is immutable") && !text.contains("immutable field"), "{text}");

    let invalid = server.ask(VALIDATE, &merged(doomed, json!({"request": {"subResource": "resize"}}))).await;
    assert_eq!(invalid["status"]["code"], 422);
    let reworded: Vec<_> = messages(&invalid).iter().map(|text| text.replace("is immutable", "is frozen")).collect();
    assert_eq!(messages(&forbidden), reworded);
    assert!(reworded.len() == 2 && reworded != messages(&invalid), "{invalid}");
}

#[tokio::test]
async fn a_refusal_is_a_403_too_if_another_contract_would_keep_the_object_from_coming_back() {
    let server = Server::start().await;
    for (old, new, code) in [(true, true, 422), (true, false, 422), (false, true, 422), (false, false, 403)] {
        let review = update(json!({"color": "red", "owned": old}), json!({"color": "blue", "owned": new}));
        let answer = server.ask(VALIDATE, &merged(review, json!({"request": {"namespace": "shared"}}))).await;
        assert_eq!(answer["status"]["code"], code, "{answer}");
        assert_eq!(answer.to_string().contains("is immutable"), code == 422, "{answer}");
    }
}
