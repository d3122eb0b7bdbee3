//! Only what is new blocks.

use super::*;

fn faulty(name: &str, replicas: i64) -> String {
    set(name, replicas).replace("m6i.xlarge", "m6i.xlrage")
}

#[test]
fn an_old_error_is_a_warning_wherever_it_moves_and_fails_no_strict_run() {
    let repository = Repository::of(&[("a.yaml", &faulty("a", 2))]);
    repository.remove("a.yaml");
    repository.put("b/c.yaml", &format!("# Moved.\n\n{}", faulty("a", 1)));
    let run = repository.plan_as("json", "--strict").exits(0);
    assert_eq!(run.verdicts(), ["warning aws-instance-type-not-found"]);
    assert_eq!(run.findings()[0]["existedBefore"], true);
}

#[test]
fn it_blocks_when_it_is_copied_changed_or_made_into_machines() {
    for (name, text) in
        [("b.yaml", faulty("b", 0)), ("a.yaml", faulty("a", 2).replace("xlrage", "xlagre")), ("a.yaml", faulty("a", 3))]
    {
        let repository = Repository::of(&[("a.yaml", &faulty("a", 2))]);
        repository.put(name, &text);
        let findings = repository.plan().exits(1).findings();
        let errors: Vec<&Value> = findings.iter().filter(|finding| finding["severity"] == "error").collect();
        assert_eq!((errors.len(), &errors[0]["file"]), (1, &format!("repo/{name}").into()));
    }
}

#[test]
fn an_old_syntax_error_is_excused_and_one_in_another_file_is_not() {
    let broken = |name| set(name, 1).replace("replicas: 1", "replicas: [1");
    let repository = Repository::of(&[("a.yaml", &broken("a")), ("b.yaml", &set("b", 1))]);
    assert_eq!(repository.plan().exits(0).verdicts(), ["warning yaml-syntax"]);
    repository.put("a.yaml", &set("a", 1));
    repository.put("b.yaml", &broken("b"));
    assert!(repository.plan().exits(1).verdicts().contains(&"error yaml-syntax".into()));
}

#[test]
fn what_the_base_could_not_parse_may_run_already() {
    let repository = Repository::of(&[("a.yaml", &set("a", 1).replace("replicas: 1", "replicas: [1"))]);
    repository.put("a.yaml", &set("a", 1));
    assert_eq!(repository.plan().exits(0).verdicts(), ["warning plan-base-unread"]);
}
