//! What a reviewer reads.

use super::*;

#[test]
fn the_text_fits_100_columns_and_cuts_no_name() {
    let repository = Repository::of_cluster("aws");
    let name = "a-pool-for-the-training-of-models-of-the-search-team-eu-west-1a";
    repository.change("cpms.yaml", "m6i.xlarge", "m6i.2xlarge");
    repository.put(
        "b.yaml",
        &set(name, 1).replace("          instanceType", "          spotMarketOptions: {}\n          instanceType"),
    );
    let text = repository
        .plan_as("text", "")
        .exits(0)
        .says(name)
        .says("1. demo-x7k2p-master-0: m6i.xlarge -> m6i.2xlarge")
        .stdout;
    let is_of_a_finding = |line: &str| line.starts_with("warning[") || line.contains(" | ");
    assert_eq!(text.lines().find(|line| line.chars().count() > 100 && !is_of_a_finding(line)), None);
}

#[test]
fn markdown_is_bounded_and_keeps_what_matters_most() {
    let repository = Repository::of_cluster("aws");
    let faulty = |index| set(&format!("pool-{index}"), 0).replace("m6i.xlarge", &"<@|`".repeat(40));
    repository.put("a.yaml", &(0..500).map(faulty).collect::<Vec<_>>().join("---\n"));
    repository.change("cpms.yaml", "m6i.xlarge", "m6i.2xlarge").change("workers.yaml", "replicas: 3", "replicas: 30");
    let run = repository
        .plan_as("markdown", "")
        .exits(1)
        .says("raise L-1216C47A to 148")
        .says("| 3 replaced |")
        .says(WORKERS);
    assert!(run.stdout.starts_with("### shiftvet: blocked") && run.stdout.len() < 60_000, "{}", run.stdout.len());
    assert!(!run.stdout.contains(['<', '@']));
}

#[test]
fn a_changed_secret_is_named_and_never_shown() {
    let config = |secret: &str| {
        let config =
            "apiVersion: v1\nmetadata: {name: demo}\nbaseDomain: example.com\nplatform: {aws: {region: eu-west-1}}";
        format!("{config}\npullSecret: '{{\"auths\": {{\"r\": {{\"auth\": \"{secret}\"}}}}}}'\n")
    };
    let repository = Repository::of(&[("install-config.yaml", &config("planted-old"))]);
    repository.put("install-config.yaml", &config("planted-new"));
    assert_eq!(repository.plan().json()["changes"][0]["fields"][0], "pullSecret");
    for format in ["text", "json", "markdown", "github", "sarif"] {
        assert!(!repository.plan_as(format, "").exits(0).output().contains("planted"), "{format}");
    }
}

#[test]
fn the_report_fits_its_schema() {
    let repository = Repository::of_cluster("aws");
    let report = repository.change("cpms.yaml", "m6i.xlarge", "m6i.2xlarge").plan().json();
    assert!(jsonschema::is_valid(&repository.run("schema report").json(), &report));
}

#[test]
fn given_a_base_the_action_annotates_and_writes_the_jobs_summary() {
    let action = std::fs::read_to_string(format!("{}/action.yml", crate::support::ROOT)).unwrap();
    let script = format!("shiftvet() {{ \"$0\" \"$@\"; }}\n{}", action.rsplit_once("run: |\n").unwrap().1);
    let repository = Repository::of(&[("a.yaml", &set("a", 1))]);
    repository.put("a.yaml", &set("a", 17));
    let mut command = repository.command("bash");
    command.args(["-eo", "pipefail", "-c", &script, crate::support::BINARY]);
    command.envs([
        ("PATHS", "repo"),
        ("ARGS", "--facts examples/aws/facts.json"),
        ("BASE", "main"),
        ("GITHUB_STEP_SUMMARY", "summary"),
    ]);
    Run::of(&mut command, "").exits(1).says("::error file=repo/a.yaml,line=");
    assert!(repository.read("summary").starts_with("### shiftvet: blocked, with 16 machines made"));
}
